include: ../_mage.yaml
task: mage_tb1_sci_gen
train: {where: {domain: sci_gen, generator: [human, gpt_j]}, humans_up_to: 800}
valid: {humans_up_to: 100}
test: {where: {domain: sci_gen, generator: [human, gpt_j]}, humans_up_to: 100}
