include: ../_mage.yaml
task: mage_tb1_wp
train: {where: {domain: wp, generator: [human, gpt_j]}, humans_up_to: 800}
valid: {humans_up_to: 100}
test: {where: {domain: wp, generator: [human, gpt_j]}, humans_up_to: 100}
