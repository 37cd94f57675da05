include: ../_multilingual.yaml
task: m4_domain_outfox
train: {where: {language: english}, exclude: {domain: outfox}}
test: {where: {domain: outfox}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8241, macro_f1: 0.8135, auroc: 0.989}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.7651, macro_f1: 0.7422, auroc: 0.890}
  - system: RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8563, macro_f1: 0.8502, auroc: 0.989}
