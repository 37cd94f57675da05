include: raid_extra.yaml
task: raid_extra_attacks
test: {file: extra}
report:
  protocol: raid
  measures: [recall_at_5fpr, recall_at_1fpr, auroc]
  cluster: source_id
  slices: [domain, attack]
