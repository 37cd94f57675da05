group: mage_tb6
task:
  - mage_tb6_cmv
  - mage_tb6_yelp
  - mage_tb6_xsum
  - mage_tb6_tldr
  - mage_tb6_eli5
  - mage_tb6_wp
  - mage_tb6_roct
  - mage_tb6_hswag
  - mage_tb6_squad
  - mage_tb6_sci_gen
metadata:
  aigt_average: weighted
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 7
      figures: {human_recall: 0.6517, machine_recall: 0.9545, avg_recall: 0.8031, auroc: 0.936}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 7
      figures: {human_recall: 0.6724, machine_recall: 0.9584, avg_recall: 0.8154, auroc: 0.946}
    - system: MPN (GPT-2)
      detector: pawn_mpn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 7
      figures: {human_recall: 0.7786, machine_recall: 0.8311, avg_recall: 0.8048, auroc: 0.917}
    - system: MPN (Llama-3.2-1B)
      detector: pawn_mpn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 7
      figures: {human_recall: 0.7899, machine_recall: 0.8214, avg_recall: 0.8057, auroc: 0.906}
    - system: HSFF (GPT-2)
      detector: pawn_hsff
      backbone: openai-community/gpt2
      source: PAWN paper, Table 7
      figures: {human_recall: 0.5385, machine_recall: 0.8812, avg_recall: 0.7098, auroc: 0.829}
    - system: HSFF (Llama-3.2-1B)
      detector: pawn_hsff
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 7
      figures: {human_recall: 0.5255, machine_recall: 0.901, avg_recall: 0.7132, auroc: 0.829}
    - system: RADAR, fine-tuned on MAGE
      source: PAWN paper, Table 5
      figures: {human_recall: 0.3881, machine_recall: 0.9822, avg_recall: 0.6852, auroc: 0.85}
    - system: Longformer
      source: MAGE paper, as quoted in Table 5 of the PAWN paper
      figures: {human_recall: 0.3805, machine_recall: 0.9875, avg_recall: 0.684, auroc: 0.93}
    - system: FastText
      source: MAGE paper, as quoted in Table 5 of the PAWN paper
      figures: {human_recall: 0.5429, machine_recall: 0.7279, avg_recall: 0.6354, auroc: 0.72}
    - system: GLTR
      source: MAGE paper, as quoted in Table 5 of the PAWN paper
      figures: {human_recall: 0.1584, machine_recall: 0.9712, avg_recall: 0.5648, auroc: 0.72}
