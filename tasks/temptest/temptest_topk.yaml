include: _temptest.yaml
task: temptest_topk
test: {file: writing}
train: {file: [xsum, squad]}
held_out: {domain: writing}
derive:
  prompt: {before_top_k_runs: true}
  write: {}
settings:
  detectors: [topk_test, log_likelihood]
  generator: {temperature: 1}
published:
  - system: Top-k test (Llama 3.1-8B)
    detector: topk_test
    backbone: meta-llama/Llama-3.1-8B
    source: TempTest paper, section 9.2
    figures: {auroc: 0.695}
