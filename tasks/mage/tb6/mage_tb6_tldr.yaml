include: ../_mage.yaml
task: mage_tb6_tldr
train: {exclude: {domain: tldr}}
test: {where: {domain: tldr}}
