include: ../_english.yaml
task: m4_generator_bloomz
train: {part: train, exclude: {generator: bloomz}}
test: {part: test, where: {generator: [human, bloomz]}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8836, f1: 0.5686, auroc: 0.847}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8732, f1: 0.4857, auroc: 0.858}
