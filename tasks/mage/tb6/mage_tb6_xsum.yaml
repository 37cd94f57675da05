include: ../_mage.yaml
task: mage_tb6_xsum
train: {exclude: {domain: xsum}}
test: {where: {domain: xsum}}
