include: ../_graybox.yaml
task: temptest_graybox_writing
test: {file: writing}
train: {file: [xsum, squad]}
held_out: {domain: writing}
