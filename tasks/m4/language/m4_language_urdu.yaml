include: ../_multilingual.yaml
task: m4_language_urdu
train: {exclude: {language: urdu}}
test: {where: {language: urdu}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7379, macro_f1: 0.7232, auroc: 0.970}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8159, macro_f1: 0.8106, auroc: 0.999}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9439, macro_f1: 0.9439}
