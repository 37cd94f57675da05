include: ../_multilingual.yaml
task: m4_language_chinese
train: {exclude: {language: chinese}}
test: {where: {language: chinese}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.6378, macro_f1: 0.6022, auroc: 0.844}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.6854, macro_f1: 0.6546, auroc: 0.952}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8251, macro_f1: 0.8193}
