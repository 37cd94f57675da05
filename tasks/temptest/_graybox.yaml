include: _whitebox.yaml
settings:
  detectors: [temptest, fast_detectgpt, log_likelihood, log_rank, entropy]
  temperature: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
