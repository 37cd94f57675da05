include: ../_mage.yaml
task: mage_tb2_eleutherai
train: {where: {family: [human, eleutherai]}, balance_seed: 1}
test: {where: {family: [human, eleutherai]}, balance_seed: 1}
