include: ../_mage.yaml
task: mage_tb3_yelp
train: {where: {domain: yelp}}
test: {where: {domain: yelp}}
