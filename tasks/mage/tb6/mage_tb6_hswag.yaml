include: ../_mage.yaml
task: mage_tb6_hswag
train: {exclude: {domain: hswag}}
test: {where: {domain: hswag}}
