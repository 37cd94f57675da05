include: ../_length.yaml
task: temptest_length_xsum
test: {file: xsum}
train: {file: [squad, writing]}
held_out: {domain: xsum}
