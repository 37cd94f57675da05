class: !function aigt_plugin.harness.task.DetectionTask
files:
  train:
    path: mage/train.csv
    format: mage
    hub: {repo: yaful/MAGE, file: train.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 319071
    licence: Apache-2.0
  valid:
    path: mage/valid.csv
    format: mage
    hub: {repo: yaful/MAGE, file: valid.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 56792
    licence: Apache-2.0
  test:
    path: mage/test.csv
    format: mage
    hub: {repo: yaful/MAGE, file: test.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 56819
    licence: Apache-2.0
  unseen:
    path: mage/test_ood_set_gpt.csv
    format: mage
    hub: {repo: yaful/MAGE, file: test_ood_set_gpt.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 1562
    licence: Apache-2.0
  paraphrased:
    path: mage/test_ood_set_gpt_para.csv
    format: mage
    hub: {repo: yaful/MAGE, file: test_ood_set_gpt_para.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 2362
    licence: Apache-2.0
report:
  measures: [auroc, avg_recall, human_recall, machine_recall]
licence: Apache-2.0
citation: "Li et al., MAGE: Machine-generated Text Detection in the Wild, ACL 2024"
