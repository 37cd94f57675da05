include: ../_mage.yaml
task: mage_tb5_bigscience
train: {exclude: {family: bigscience}}
test: {where: {family: [human, bigscience]}, balance_seed: 1}
