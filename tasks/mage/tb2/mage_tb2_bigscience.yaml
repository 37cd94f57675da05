include: ../_mage.yaml
task: mage_tb2_bigscience
train: {where: {family: [human, bigscience]}, balance_seed: 1}
test: {where: {family: [human, bigscience]}, balance_seed: 1}
