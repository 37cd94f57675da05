include: ../_length.yaml
task: temptest_length_squad
test: {file: squad}
train: {file: [xsum, writing]}
held_out: {domain: squad}
