include: ../_multilingual.yaml
task: m4_domain_reddit
train: {where: {language: english}, exclude: {domain: reddit}}
test: {where: {domain: reddit}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9211, macro_f1: 0.9204, auroc: 0.982}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9197, macro_f1: 0.9195, auroc: 0.975}
  - system: RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8211, macro_f1: 0.8192, auroc: 0.958}
