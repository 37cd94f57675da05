include: ../_english.yaml
task: m4_generator_cohere
train: {part: train, exclude: {generator: cohere}}
test: {part: test, where: {generator: [human, cohere]}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9901, f1: 0.971, auroc: 0.999}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9909, f1: 0.9732, auroc: 0.998}
