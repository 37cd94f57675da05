include: ../_multilingual.yaml
task: m4_domain_peerread
train: {where: {language: english}, exclude: {domain: peerread}}
test: {where: {domain: peerread}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9502, macro_f1: 0.9135, auroc: 0.948}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9427, macro_f1: 0.899, auroc: 0.960}
  - system: RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9153, macro_f1: 0.8379, auroc: 0.940}
