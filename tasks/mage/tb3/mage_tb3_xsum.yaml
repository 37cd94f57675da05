include: ../_mage.yaml
task: mage_tb3_xsum
train: {where: {domain: xsum}}
test: {where: {domain: xsum}}
