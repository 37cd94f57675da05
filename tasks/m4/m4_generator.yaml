group: m4_generator
task:
  - m4_generator_bloomz
  - m4_generator_chatgpt
  - m4_generator_cohere
  - m4_generator_davinci
  - m4_generator_dolly
  - m4_generator_gpt4
metadata:
  aigt_average: plain
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.967, f1: 0.8893, auroc: 0.972}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.9665, f1: 0.8773, auroc: 0.974}
