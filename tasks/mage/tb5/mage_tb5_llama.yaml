include: ../_mage.yaml
task: mage_tb5_llama
train: {exclude: {family: llama}}
test: {where: {family: [human, llama]}, balance_seed: 1}
