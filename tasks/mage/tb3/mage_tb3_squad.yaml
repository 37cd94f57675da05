include: ../_mage.yaml
task: mage_tb3_squad
train: {where: {domain: squad}}
test: {where: {domain: squad}}
