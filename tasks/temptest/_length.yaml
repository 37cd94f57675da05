include: _temptest.yaml
derive:
  prompt: {tokens: 30}
  write: {}
  cut: {tokens: 100}
settings:
  detectors: [temptest, fast_detectgpt, log_likelihood, log_rank, entropy]
  lengths: [25, 50, 75, 100]
