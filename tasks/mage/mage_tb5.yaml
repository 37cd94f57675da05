group: mage_tb5
task:
  - mage_tb5_openai
  - mage_tb5_llama
  - mage_tb5_glm
  - mage_tb5_flan_t5
  - mage_tb5_opt
  - mage_tb5_bigscience
  - mage_tb5_eleutherai
metadata:
  aigt_average: weighted
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 7
      figures: {human_recall: 0.9397, machine_recall: 0.8143, avg_recall: 0.877, auroc: 0.957}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 7
      figures: {human_recall: 0.9517, machine_recall: 0.8568, avg_recall: 0.9042, auroc: 0.970}
    - system: MPN (GPT-2)
      detector: pawn_mpn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 7
      figures: {human_recall: 0.86, machine_recall: 0.7289, avg_recall: 0.7945, auroc: 0.911}
    - system: MPN (Llama-3.2-1B)
      detector: pawn_mpn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 7
      figures: {human_recall: 0.8825, machine_recall: 0.6919, avg_recall: 0.7872, auroc: 0.900}
    - system: HSFF (GPT-2)
      detector: pawn_hsff
      backbone: openai-community/gpt2
      source: PAWN paper, Table 7
      figures: {human_recall: 0.8977, machine_recall: 0.6744, avg_recall: 0.786, auroc: 0.883}
    - system: HSFF (Llama-3.2-1B)
      detector: pawn_hsff
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 7
      figures: {human_recall: 0.946, machine_recall: 0.7461, avg_recall: 0.846, auroc: 0.937}
    - system: RADAR, fine-tuned on MAGE
      source: PAWN paper, Table 5
      figures: {human_recall: 0.8071, machine_recall: 0.9049, avg_recall: 0.856, auroc: 0.94}
    - system: Longformer
      source: MAGE paper, as quoted in Table 5 of the PAWN paper
      figures: {human_recall: 0.8331, machine_recall: 0.899, avg_recall: 0.8661, auroc: 0.95}
    - system: FastText
      source: MAGE paper, as quoted in Table 5 of the PAWN paper
      figures: {human_recall: 0.8312, machine_recall: 0.5409, avg_recall: 0.6861, auroc: 0.74}
    - system: GLTR
      source: MAGE paper, as quoted in Table 5 of the PAWN paper
      figures: {human_recall: 0.2577, machine_recall: 0.8921, avg_recall: 0.5749, auroc: 0.65}
