include: ../_mage.yaml
task: mage_tb3_roct
train: {where: {domain: roct}}
test: {where: {domain: roct}}
