include: ../_mage.yaml
task: mage_tb1_eli5
train: {where: {domain: eli5, generator: [human, gpt_j]}, humans_up_to: 800}
valid: {humans_up_to: 100}
test: {where: {domain: eli5, generator: [human, gpt_j]}, humans_up_to: 100}
