group: mage_tb2
task:
  - mage_tb2_openai
  - mage_tb2_llama
  - mage_tb2_glm
  - mage_tb2_flan_t5
  - mage_tb2_opt
  - mage_tb2_bigscience
  - mage_tb2_eleutherai
metadata:
  aigt_average: weighted
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 4
      figures: {human_recall: 0.9503, machine_recall: 0.9507, avg_recall: 0.9505, auroc: 0.99}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 4
      figures: {human_recall: 0.9554, machine_recall: 0.961, avg_recall: 0.9582, auroc: 0.99}
    - system: RADAR, fine-tuned on MAGE
      source: PAWN paper, Table 4
      figures: {human_recall: 0.9023, machine_recall: 0.9713, avg_recall: 0.9368, auroc: 0.99}
    - system: Longformer
      source: MAGE paper, as quoted in Table 4 of the PAWN paper
      figures: {human_recall: 0.9525, machine_recall: 0.9694, avg_recall: 0.961, auroc: 0.99}
    - system: FastText
      source: MAGE paper, as quoted in Table 4 of the PAWN paper
      figures: {human_recall: 0.8896, machine_recall: 0.7708, avg_recall: 0.8302, auroc: 0.89}
    - system: GLTR
      source: MAGE paper, as quoted in Table 4 of the PAWN paper
      figures: {human_recall: 0.7561, machine_recall: 0.7956, avg_recall: 0.7758, auroc: 0.84}
