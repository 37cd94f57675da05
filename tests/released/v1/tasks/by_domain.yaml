task: by_domain
class: !function aigt_plugin.harness.task.DetectionTask
files: {rows: ../texts/train.jsonl}
leave_one_out: domain
settings: {detectors: [temptest, gltr]}
report: {measures: [auroc, avg_recall]}
