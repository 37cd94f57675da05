task: two_stages
class: !function aigt_plugin.harness.task.DetectionTask
files: {train: ../texts/train.jsonl, test: ../texts/test.jsonl}
train: {exclude: {domain: kitchen}}
finetune: {train: {where: {domain: kitchen}}, epochs: 1}
