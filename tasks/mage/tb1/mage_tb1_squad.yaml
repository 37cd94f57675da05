include: ../_mage.yaml
task: mage_tb1_squad
train: {where: {domain: squad, generator: [human, gpt_j]}, humans_up_to: 800}
valid: {humans_up_to: 100}
test: {where: {domain: squad, generator: [human, gpt_j]}, humans_up_to: 100}
