task: harbour
class: !function aigt_plugin.harness.task.DetectionTask
files: {train: ../texts/train.jsonl, test: ../texts/test.jsonl}
test: {where: {domain: harbour}}
settings: {detectors: [pawn_plus, fast_detectgpt]}
report: {measures: [auroc, avg_recall], slices: [generator]}
