include: ../_english.yaml
task: m4_generator_gpt4
train: {part: train, exclude: {generator: gpt4}}
test: {part: test, where: {generator: [human, gpt4]}}
held_out: {generator: gpt-4} # Fast-DetectGPT's spelling
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9946, f1: 0.9855, auroc: 1.000}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9967, f1: 0.9912, auroc: 1.000}
