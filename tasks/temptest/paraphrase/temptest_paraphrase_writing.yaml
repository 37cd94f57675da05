include: ../_paraphrase.yaml
task: temptest_paraphrase_writing
test: {file: writing}
train: {file: [xsum, squad]}
held_out: {domain: writing}
