# The built-in GPT-2 head. To rebuild it: aigt train builtin_pawn -o head/ --licence Apache-2.0
# It has no GPT-4 and no PubMed text, so it is tested on those, and MAGE's TB7 stays unseen.
class: !function aigt_plugin.harness.task.DetectionTask
task: builtin_pawn
files:
  xsum_gpt-3.5-turbo:
    path: fastdetect/xsum_gpt-3.5-turbo.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/xsum_gpt-3.5-turbo.raw_data.json
    rows: 300
    sha256: 4440425729c649f0f8077f17ab0203dc99221fcb05bded79b4e4fc8fedd80df4
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  writing_gpt-3.5-turbo:
    path: fastdetect/writing_gpt-3.5-turbo.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/writing_gpt-3.5-turbo.raw_data.json
    rows: 300
    sha256: 9822aa4df9450b6dac5763f3c2e7c322ee1908232b2dab41501a269455021522
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  xsum_davinci:
    path: fastdetect/xsum_davinci.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/xsum_davinci.raw_data.json
    rows: 300
    sha256: 11777968e7fbb7a40584b8f7cf357f35c1dd63f8b869795021db109bf417d1df
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  writing_davinci:
    path: fastdetect/writing_davinci.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/writing_davinci.raw_data.json
    rows: 300
    sha256: 96106c046718dba2b9631f658717ef9192c347e4d28d7669eaa1c6b869166d32
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  xsum_gpt-j-6B:
    path: fastdetect/xsum_gpt-j-6B.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_main/data/xsum_gpt-j-6B.raw_data.json
    rows: 1000
    sha256: 7ddb8fff0a10aa257a330c16047f141eb4975b9b8157a527619bad420a924ae4
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  writing_opt-2.7b:
    path: fastdetect/writing_opt-2.7b.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_main/data/writing_opt-2.7b.raw_data.json
    rows: 1000
    sha256: 7bd71219231856ee77e69906843353663c25c60fa11977103e0f7bbd286d3eee
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  squad_gpt-neox-20b:
    path: fastdetect/squad_gpt-neox-20b.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_main/data/squad_gpt-neox-20b.raw_data.json
    rows: 600
    sha256: d55a6d6cec28cad3142e8e6103b137f75b499238af80a0646a67a6dd8494a95c
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
  pubmed_gpt-4:
    path: fastdetect/pubmed_gpt-4.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/pubmed_gpt-4.raw_data.json
    rows: 300
    sha256: 4bf0a4f7e641cb3a4fdf1f7911f981a5fa992a28bfff2ac9c454597ea5b661dd
    licence: MIT (Fast-DetectGPT, Bao et al.); the human texts keep their corpora's terms
train:
  file:
    - xsum_gpt-3.5-turbo
    - writing_gpt-3.5-turbo
    - xsum_davinci
    - writing_davinci
    - xsum_gpt-j-6B
    - writing_opt-2.7b
    - squad_gpt-neox-20b
  # Most machine texts here have line breaks and few human ones do, which gives the label away.
  one_line: true
test: {file: pubmed_gpt-4, one_line: true}
held_out: {domain: pubmed, generator: gpt-4}
valid_share: 0.05
settings: {detectors: [pawn], train_limit: 1400, precision: float32}
licence: MIT
citation: "Bao et al., Fast-DetectGPT: Efficient Zero-Shot Detection of Machine-Generated Text via Conditional Probability Curvature, ICLR 2024"
