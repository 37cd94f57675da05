include: ../_mage.yaml
task: mage_tb5_glm
train: {exclude: {family: glm}}
test: {where: {family: [human, glm]}, balance_seed: 1}
