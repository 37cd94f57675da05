include: ../_mage.yaml
task: mage_tb3_hswag
train: {where: {domain: hswag}}
test: {where: {domain: hswag}}
