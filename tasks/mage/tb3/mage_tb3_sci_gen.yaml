include: ../_mage.yaml
task: mage_tb3_sci_gen
train: {where: {domain: sci_gen}}
test: {where: {domain: sci_gen}}
