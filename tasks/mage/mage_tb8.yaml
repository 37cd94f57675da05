include: _wild.yaml
task: mage_tb8
test: {file: paraphrased}
published:
  - system: Longformer
    source: MAGE paper, as quoted in Table 5 of the PAWN paper
    figures: {human_recall: 0.5216, machine_recall: 0.8173, avg_recall: 0.6694, auroc: 0.75}
  - system: Longformer, moved threshold
    source: MAGE paper, as quoted in Table 5 of the PAWN paper
    figures: {human_recall: 0.8878, machine_recall: 0.3705, avg_recall: 0.6292, auroc: 0.75}
