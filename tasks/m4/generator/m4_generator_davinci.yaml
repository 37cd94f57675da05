include: ../_english.yaml
task: m4_generator_davinci
train: {part: train, exclude: {generator: davinci}}
test: {part: test, where: {generator: [human, davinci]}}
held_out: {generator: text-davinci-003} # MAGE's spelling
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9725, f1: 0.9233, auroc: 0.995}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9805, f1: 0.9429, auroc: 0.992}
