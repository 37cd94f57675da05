include: ../_multilingual.yaml
task: m4_language_arabic
train: {exclude: {language: arabic}}
test: {where: {language: arabic}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7541, macro_f1: 0.752, auroc: 0.855}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8076, macro_f1: 0.7977, auroc: 0.992}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9218, macro_f1: 0.9212}
