task: orchard
class: !function aigt_plugin.harness.task.DetectionTask
files: {train: ../texts/train.jsonl, test: ../texts/test.jsonl}
train: {exclude: {domain: orchard}}
test: {where: {domain: orchard}}
settings: {detectors: [pawn_plus, fast_detectgpt]}
report: {measures: [auroc, avg_recall]}
