include: ../_multilingual.yaml
task: m4_domain_wikihow
train: {where: {language: english}, exclude: {domain: wikihow}}
test: {where: {domain: wikihow}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.941, macro_f1: 0.9408, auroc: 0.982}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9049, macro_f1: 0.9049, auroc: 0.965}
  - system: RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8617, macro_f1: 0.8617, auroc: 0.942}
