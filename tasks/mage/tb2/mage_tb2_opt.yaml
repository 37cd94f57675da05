include: ../_mage.yaml
task: mage_tb2_opt
train: {where: {family: [human, opt]}, balance_seed: 1}
test: {where: {family: [human, opt]}, balance_seed: 1}
