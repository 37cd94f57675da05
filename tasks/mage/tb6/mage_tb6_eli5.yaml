include: ../_mage.yaml
task: mage_tb6_eli5
train: {exclude: {domain: eli5}}
test: {where: {domain: eli5}}
