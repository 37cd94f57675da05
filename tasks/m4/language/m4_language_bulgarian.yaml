include: ../_multilingual.yaml
task: m4_language_bulgarian
train: {exclude: {language: bulgarian}}
test: {where: {language: bulgarian}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9592, macro_f1: 0.9592, auroc: 0.979}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9821, macro_f1: 0.9821, auroc: 0.998}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.5274, macro_f1: 0.3918}
