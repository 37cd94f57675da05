include: ../_mage.yaml
task: mage_tb6_sci_gen
train: {exclude: {domain: sci_gen}}
test: {where: {domain: sci_gen}}
