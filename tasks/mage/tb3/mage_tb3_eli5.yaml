include: ../_mage.yaml
task: mage_tb3_eli5
train: {where: {domain: eli5}}
test: {where: {domain: eli5}}
