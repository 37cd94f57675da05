include: ../_mage.yaml
task: mage_tb3_wp
train: {where: {domain: wp}}
test: {where: {domain: wp}}
