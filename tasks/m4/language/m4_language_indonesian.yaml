include: ../_multilingual.yaml
task: m4_language_indonesian
train: {exclude: {language: indonesian}}
test: {where: {language: indonesian}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.5374, macro_f1: 0.4479, auroc: 0.726}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8334, macro_f1: 0.8296, auroc: 0.960}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.5583, macro_f1: 0.45}
