include: ../_mage.yaml
task: mage_tb6_wp
train: {exclude: {domain: wp}}
test: {where: {domain: wp}}
held_out: {domain: writing} # Fast-DetectGPT's name for WritingPrompts
