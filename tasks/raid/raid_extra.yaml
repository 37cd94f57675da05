include: _raid.yaml
task: raid_extra
test: {file: extra_none}
report:
  protocol: raid
  measures: [recall_at_5fpr, recall_at_1fpr, auroc]
  cluster: source_id
  slices: [domain]
