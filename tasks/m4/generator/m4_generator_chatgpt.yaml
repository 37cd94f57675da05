include: ../_english.yaml
task: m4_generator_chatgpt
train: {part: train, exclude: {generator: chatGPT}}
test: {part: test, where: {generator: [human, chatGPT]}}
held_out: {generator: [chatgpt, gpt-3.5-turbo, gpt-3.5-trubo]} # as other benchmarks spell it
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9938, f1: 0.9852, auroc: 0.999}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9952, f1: 0.9887, auroc: 1.000}
