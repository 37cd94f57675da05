include: ../_mage.yaml
task: mage_tb2_openai
train: {where: {family: [human, openai]}, balance_seed: 1}
test: {where: {family: [human, openai]}, balance_seed: 1}
