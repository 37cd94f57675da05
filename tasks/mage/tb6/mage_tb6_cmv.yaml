include: ../_mage.yaml
task: mage_tb6_cmv
train: {exclude: {domain: cmv}}
test: {where: {domain: cmv}}
