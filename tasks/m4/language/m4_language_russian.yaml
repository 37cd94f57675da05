include: ../_multilingual.yaml
task: m4_language_russian
train: {exclude: {language: russian}}
test: {where: {language: russian}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.894, macro_f1: 0.8936, auroc: 0.926}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8045, macro_f1: 0.7979, auroc: 0.960}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.537, macro_f1: 0.476}
