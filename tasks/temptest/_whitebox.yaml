include: _temptest.yaml
derive:
  prompt: {tokens: 30}
  write: {}
  cut: {tokens: 50}
settings:
  detectors: [temptest, fast_detectgpt, log_likelihood, log_rank, entropy]
