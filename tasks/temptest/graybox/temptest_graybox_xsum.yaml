include: ../_graybox.yaml
task: temptest_graybox_xsum
test: {file: xsum}
train: {file: [squad, writing]}
held_out: {domain: xsum}
