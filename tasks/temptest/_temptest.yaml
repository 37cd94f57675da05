class: !function aigt_plugin.harness.task.DetectionTask
files:
  # Only the human side of the first three is read. It is the text that the paper's code uses.
  xsum:
    path: fastdetect/xsum_gpt-j-6B.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_main/data/xsum_gpt-j-6B.raw_data.json
    rows: 1000
    sha256: 7ddb8fff0a10aa257a330c16047f141eb4975b9b8157a527619bad420a924ae4
    licence: MIT
  squad:
    path: fastdetect/squad_gpt-j-6B.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_main/data/squad_gpt-j-6B.raw_data.json
    rows: 600
    sha256: caaef4a7d3c5fa1cc7372872a3586bc9d3d91f21faa470777296bae2e32bd822
    licence: MIT
  writing:
    path: fastdetect/writing_gpt-j-6B.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_main/data/writing_gpt-j-6B.raw_data.json
    rows: 1000
    sha256: 9197cef6dcd89a6994114361c31969363e8166c04cfb39dfd78ea97eeb07f1e5
    licence: MIT
  xsum_gpt35:
    path: fastdetect/xsum_gpt-3.5-turbo.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/xsum_gpt-3.5-turbo.raw_data.json
    rows: 300
    sha256: 4440425729c649f0f8077f17ab0203dc99221fcb05bded79b4e4fc8fedd80df4
    licence: MIT
  xsum_gpt4:
    path: fastdetect/xsum_gpt-4.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/xsum_gpt-4.raw_data.json
    rows: 300
    sha256: b4275bb70331550699bc1867b2c3e244cee4a165cdb24f5eb7e9cef54f05be06
    licence: MIT
  writing_gpt35:
    path: fastdetect/writing_gpt-3.5-turbo.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/writing_gpt-3.5-turbo.raw_data.json
    rows: 300
    sha256: 9822aa4df9450b6dac5763f3c2e7c322ee1908232b2dab41501a269455021522
    licence: MIT
  writing_gpt4:
    path: fastdetect/writing_gpt-4.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/writing_gpt-4.raw_data.json
    rows: 300
    sha256: e47c9e70f0a954b5d1b520faf4aee74b288fc67a10fbd5e5094d5a658febb660
    licence: MIT
  pubmed_gpt35:
    path: fastdetect/pubmed_gpt-3.5-turbo.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/pubmed_gpt-3.5-turbo.raw_data.json
    rows: 300
    sha256: e01a12da90318c347b743eb3f4c175e99d57101c7052bab27335bf21b5a85d3d
    licence: MIT
  pubmed_gpt4:
    path: fastdetect/pubmed_gpt-4.raw_data.json
    format: pairs
    url: https://raw.githubusercontent.com/baoguangsheng/fast-detect-gpt/971b05202bac2bb504d60c0ac0812fea7a8f7c82/exp_gpt3to4/data/pubmed_gpt-4.raw_data.json
    rows: 300
    sha256: 4bf0a4f7e641cb3a4fdf1f7911f981a5fa992a28bfff2ac9c454597ea5b661dd
    licence: MIT
  toefl:
    path: toefl/Human_Data/TOEFL_real_91/data.json
    format: toefl
    url: https://raw.githubusercontent.com/Weixin-Liang/ChatGPT-Detector-Bias/1d05ed8242d4694a0ed7b73a79c52be8864470f9/Data_and_Results/Human_Data/TOEFL_real_91/data.json
    rows: 91
    sha256: d5e2bf0bd4831262d60aa936b2ac8e532bd3859067411288b6c22ed16867666b
    licence: MIT
  polished:
    path: toefl/Human_Data/TOEFL_gpt4polished_91/data.json
    format: toefl
    url: https://raw.githubusercontent.com/Weixin-Liang/ChatGPT-Detector-Bias/1d05ed8242d4694a0ed7b73a79c52be8864470f9/Data_and_Results/Human_Data/TOEFL_gpt4polished_91/data.json
    rows: 91
    sha256: 8dcbce862bc54259666c77d68ed43927af9d4cfd350c57ff1b250c21860256c6
    licence: MIT
  native:
    path: toefl/Human_Data/HewlettStudentEssay_real_88/data.json
    format: toefl
    url: https://raw.githubusercontent.com/Weixin-Liang/ChatGPT-Detector-Bias/1d05ed8242d4694a0ed7b73a79c52be8864470f9/Data_and_Results/Human_Data/HewlettStudentEssay_real_88/data.json
    rows: 88
    sha256: 6145e4e8bf36b780624626b31a783d7ca97696e1e14ae6d13c083b79da2f042d
    licence: MIT
report:
  measures: [auroc]
  cluster: document
licence: MIT
citation: "Kempton, Burrell and Cheverall, TempTest: Local Normalization Distortion and the Detection of Machine-generated Text, AISTATS 2025"
