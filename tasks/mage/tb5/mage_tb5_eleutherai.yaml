include: ../_mage.yaml
task: mage_tb5_eleutherai
train: {exclude: {family: eleutherai}}
test: {where: {family: [human, eleutherai]}, balance_seed: 1}
