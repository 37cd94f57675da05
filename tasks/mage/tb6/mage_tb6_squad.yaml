include: ../_mage.yaml
task: mage_tb6_squad
train: {exclude: {domain: squad}}
test: {where: {domain: squad}}
