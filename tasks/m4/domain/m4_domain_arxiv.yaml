include: ../_multilingual.yaml
task: m4_domain_arxiv
train: {where: {language: english}, exclude: {domain: arxiv}}
test: {where: {domain: arxiv}}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9597, macro_f1: 0.9596, auroc: 0.988}
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Table 9
    figures: {accuracy: 0.8825, macro_f1: 0.8817, auroc: 0.995}
  - system: RoBERTa
    source: PAWN paper, Table 9
    figures: {accuracy: 0.9923, macro_f1: 0.9923, auroc: 1.000}
