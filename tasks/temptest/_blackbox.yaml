include: _temptest.yaml
derive:
  prompt: {tokens: 30, through: {pubmed: "Answer:"}}
  write: {unless_stored: true}
  cut: {tokens: 50, at_least: 2}
settings:
  detectors: [temptest, fast_detectgpt, log_likelihood, log_rank, entropy]
report:
  measures: [auroc]
  slices: [writer]
  cluster: document
