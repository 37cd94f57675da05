include: ../_multilingual.yaml
task: m4_language_italian
train: {exclude: {language: italian}}
test: {where: {language: italian}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.6237, macro_f1: 0.5753, auroc: 0.783}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9643, macro_f1: 0.9643, auroc: 0.994}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8351, macro_f1: 0.8304}
