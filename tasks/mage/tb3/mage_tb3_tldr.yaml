include: ../_mage.yaml
task: mage_tb3_tldr
train: {where: {domain: tldr}}
test: {where: {domain: tldr}}
