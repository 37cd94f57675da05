group: mage_tb3
task:
  - mage_tb3_cmv
  - mage_tb3_yelp
  - mage_tb3_xsum
  - mage_tb3_tldr
  - mage_tb3_eli5
  - mage_tb3_wp
  - mage_tb3_roct
  - mage_tb3_hswag
  - mage_tb3_squad
  - mage_tb3_sci_gen
metadata:
  aigt_average: weighted
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 4
      figures: {human_recall: 0.9276, machine_recall: 0.9072, avg_recall: 0.9174, auroc: 0.98}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 4
      figures: {human_recall: 0.9344, machine_recall: 0.909, avg_recall: 0.9217, auroc: 0.98}
    - system: RADAR, fine-tuned on MAGE
      source: PAWN paper, Table 4
      figures: {human_recall: 0.8435, machine_recall: 0.9582, avg_recall: 0.9008, auroc: 0.97}
    - system: Longformer
      source: MAGE paper, as quoted in Table 4 of the PAWN paper
      figures: {human_recall: 0.8978, machine_recall: 0.9724, avg_recall: 0.9351, auroc: 0.99}
    - system: FastText
      source: MAGE paper, as quoted in Table 4 of the PAWN paper
      figures: {human_recall: 0.8943, machine_recall: 0.7391, avg_recall: 0.8167, auroc: 0.89}
    - system: GLTR
      source: MAGE paper, as quoted in Table 4 of the PAWN paper
      figures: {human_recall: 0.3725, machine_recall: 0.889, avg_recall: 0.6308, auroc: 0.80}
