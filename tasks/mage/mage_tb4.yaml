include: _mage.yaml
task: mage_tb4
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.9375, machine_recall: 0.9197, avg_recall: 0.9286, auroc: 0.981}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.9068, machine_recall: 0.9584, avg_recall: 0.9326, auroc: 0.986}
  - system: MPN (GPT-2)
    detector: pawn_mpn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.8302, machine_recall: 0.8264, avg_recall: 0.8283, auroc: 0.926}
  - system: MPN (Llama-3.2-1B)
    detector: pawn_mpn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.8549, machine_recall: 0.8184, avg_recall: 0.8367, auroc: 0.927}
  - system: HSFF (GPT-2)
    detector: pawn_hsff
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.8905, machine_recall: 0.8199, avg_recall: 0.8552, auroc: 0.932}
  - system: HSFF (Llama-3.2-1B)
    detector: pawn_hsff
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.9457, machine_recall: 0.8318, avg_recall: 0.8887, auroc: 0.960}
  - system: RADAR, fine-tuned on MAGE
    source: PAWN paper, Table 4
    figures: {human_recall: 0.8536, machine_recall: 0.9726, avg_recall: 0.9131, auroc: 0.98}
  - system: Longformer
    source: MAGE paper, as quoted in Table 4 of the PAWN paper
    figures: {human_recall: 0.828, machine_recall: 0.9827, avg_recall: 0.9053, auroc: 0.99}
  - system: FastText
    source: MAGE paper, as quoted in Table 4 of the PAWN paper
    figures: {human_recall: 0.8634, machine_recall: 0.7126, avg_recall: 0.788, auroc: 0.83}
  - system: GLTR
    source: MAGE paper, as quoted in Table 4 of the PAWN paper
    figures: {human_recall: 0.1242, machine_recall: 0.9842, avg_recall: 0.5542, auroc: 0.74}
