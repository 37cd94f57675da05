include: ../_mage.yaml
task: mage_tb6_roct
train: {exclude: {domain: roct}}
test: {where: {domain: roct}}
