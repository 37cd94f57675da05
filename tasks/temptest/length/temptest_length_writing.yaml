include: ../_length.yaml
task: temptest_length_writing
test: {file: writing}
train: {file: [xsum, squad]}
held_out: {domain: writing}
