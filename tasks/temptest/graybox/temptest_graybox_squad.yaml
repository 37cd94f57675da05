include: ../_graybox.yaml
task: temptest_graybox_squad
test: {file: squad}
train: {file: [xsum, writing]}
held_out: {domain: squad}
