include: ../_mage.yaml
task: mage_tb2_glm
train: {where: {family: [human, glm]}, balance_seed: 1}
test: {where: {family: [human, glm]}, balance_seed: 1}
