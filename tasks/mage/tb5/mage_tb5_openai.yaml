include: ../_mage.yaml
task: mage_tb5_openai
train: {exclude: {family: openai}}
test: {where: {family: [human, openai]}, balance_seed: 1}
