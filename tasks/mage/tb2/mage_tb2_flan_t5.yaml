include: ../_mage.yaml
task: mage_tb2_flan_t5
train: {where: {family: [human, flan_t5]}, balance_seed: 1}
test: {where: {family: [human, flan_t5]}, balance_seed: 1}
