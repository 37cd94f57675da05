include: ../_paraphrase.yaml
task: temptest_paraphrase_xsum
test: {file: xsum}
train: {file: [squad, writing]}
held_out: {domain: xsum}
