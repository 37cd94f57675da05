task: sweep
class: !function aigt_plugin.harness.task.DetectionTask
files: {train: ../texts/train.jsonl, test: ../texts/test.jsonl}
settings:
  detectors: [temptest, log_likelihood]
  temperature: [0.7, 0.8]
  lengths: [10, 30]
report: {measures: [auroc, avg_recall]}
