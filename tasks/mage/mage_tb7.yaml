include: _wild.yaml
task: mage_tb7
test: {file: unseen}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.8412, machine_recall: 0.895, avg_recall: 0.8681, auroc: 0.942}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.7887, machine_recall: 0.9675, avg_recall: 0.8781, auroc: 0.973}
  - system: MPN (GPT-2)
    detector: pawn_mpn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.8622, machine_recall: 0.7563, avg_recall: 0.8092, auroc: 0.884}
  - system: MPN (Llama-3.2-1B)
    detector: pawn_mpn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.916, machine_recall: 0.7725, avg_recall: 0.8443, auroc: 0.938}
  - system: HSFF (GPT-2)
    detector: pawn_hsff
    backbone: openai-community/gpt2
    source: PAWN paper, Table 7
    figures: {human_recall: 0.6614, machine_recall: 0.8125, avg_recall: 0.737, auroc: 0.817}
  - system: HSFF (Llama-3.2-1B)
    detector: pawn_hsff
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 7
    figures: {human_recall: 0.7178, machine_recall: 0.8888, avg_recall: 0.8033, auroc: 0.871}
  - system: RADAR, fine-tuned on MAGE
    source: PAWN paper, Table 5
    figures: {human_recall: 0.6142, machine_recall: 0.9812, avg_recall: 0.7977, auroc: 0.94}
  - system: Longformer
    source: MAGE paper, as quoted in Table 5 of the PAWN paper
    figures: {human_recall: 0.525, machine_recall: 0.9914, avg_recall: 0.7582, auroc: 0.94}
  - system: Longformer, moved threshold
    source: MAGE paper, as quoted in Table 5 of the PAWN paper
    figures: {human_recall: 0.8878, machine_recall: 0.8412, avg_recall: 0.8654, auroc: 0.94}
