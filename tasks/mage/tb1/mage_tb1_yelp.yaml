include: ../_mage.yaml
task: mage_tb1_yelp
train: {where: {domain: yelp, generator: [human, gpt_j]}, humans_up_to: 800}
valid: {humans_up_to: 100}
test: {where: {domain: yelp, generator: [human, gpt_j]}, humans_up_to: 100}
