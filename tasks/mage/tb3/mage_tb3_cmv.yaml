include: ../_mage.yaml
task: mage_tb3_cmv
train: {where: {domain: cmv}}
test: {where: {domain: cmv}}
