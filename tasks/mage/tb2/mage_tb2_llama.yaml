include: ../_mage.yaml
task: mage_tb2_llama
train: {where: {family: [human, llama]}, balance_seed: 1}
test: {where: {family: [human, llama]}, balance_seed: 1}
