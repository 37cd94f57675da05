include: ../_multilingual.yaml
task: m4_language_german
train: {exclude: {language: german}}
test: {where: {language: german}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.2986, macro_f1: 0.2593, auroc: 0.162}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7374, macro_f1: 0.7288, auroc: 0.833}
  - system: XLM-RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7362, macro_f1: 0.7158}
