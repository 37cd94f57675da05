include: ../_english.yaml
task: m4_generator_dolly
train: {part: train, exclude: {generator: dolly}}
test: {part: test, where: {generator: [human, dolly]}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9672, f1: 0.9023, auroc: 0.990}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9625, f1: 0.8818, auroc: 0.994}
