include: ../_multilingual.yaml
task: m4_language_english
train: {exclude: {language: english}}
test: {where: {language: english}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.5911, macro_f1: 0.5809, auroc: 0.695}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7671, macro_f1: 0.7659, auroc: 0.839}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.6651, macro_f1: 0.6455}
