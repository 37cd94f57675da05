include: ../_mage.yaml
task: mage_tb5_flan_t5
train: {exclude: {family: flan_t5}}
test: {where: {family: [human, flan_t5]}, balance_seed: 1}
