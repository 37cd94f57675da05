include: ../_mage.yaml
task: mage_tb6_yelp
train: {exclude: {domain: yelp}}
test: {where: {domain: yelp}}
