group: m4_domain
task:
  - m4_domain_arxiv
  - m4_domain_outfox
  - m4_domain_peerread
  - m4_domain_reddit
  - m4_domain_wikihow
  - m4_domain_wikipedia
metadata:
  aigt_average: plain
  published:
    - system: PAWN (GPT-2)
      detector: pawn
      backbone: openai-community/gpt2
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.9127, macro_f1: 0.9046, auroc: 0.980}
    - system: PAWN (Llama-3.2-1B)
      detector: pawn
      backbone: meta-llama/Llama-3.2-1B-Instruct
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.8899, macro_f1: 0.8786, auroc: 0.962}
    - system: RoBERTa
      source: PAWN paper, Table 9, on its own split
      figures: {accuracy: 0.8682, macro_f1: 0.8523, auroc: 0.970}
