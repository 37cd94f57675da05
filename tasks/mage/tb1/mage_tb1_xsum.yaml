include: ../_mage.yaml
task: mage_tb1_xsum
train: {where: {domain: xsum, generator: [human, gpt_j]}, humans_up_to: 800}
valid: {humans_up_to: 100}
test: {where: {domain: xsum, generator: [human, gpt_j]}, humans_up_to: 100}
