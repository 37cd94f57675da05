include: ../_paraphrase.yaml
task: temptest_paraphrase_squad
test: {file: squad}
train: {file: [xsum, writing]}
held_out: {domain: squad}
