include: ../_multilingual.yaml
task: m4_domain_wikipedia
train: {where: {language: english}, exclude: {domain: wikipedia}}
test: {where: {domain: wikipedia}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8804, macro_f1: 0.8797, auroc: 0.988}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9244, macro_f1: 0.9243, auroc: 0.989}
  - system: RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7623, macro_f1: 0.7524, auroc: 0.993}
