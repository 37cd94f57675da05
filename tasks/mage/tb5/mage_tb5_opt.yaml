include: ../_mage.yaml
task: mage_tb5_opt
train: {exclude: {family: opt}}
test: {where: {family: [human, opt]}, balance_seed: 1}
