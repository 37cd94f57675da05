include: _raid.yaml
task: raid_finetune
finetune: {train: {file: clean, part: train}, epochs: 1}
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Tables 10 and 11, on its own split
    figures:
      recall_at_5fpr/open_chat_greedy: 0.999
      recall_at_5fpr/open_chat_greedy_penalty: 0.9965
      recall_at_5fpr/open_chat_sampling: 0.9985
      recall_at_5fpr/open_chat_sampling_penalty: 0.996
      recall_at_5fpr/open_base_greedy: 0.9998
      recall_at_5fpr/open_base_greedy_penalty: 0.9983
      recall_at_5fpr/open_base_sampling: 0.9823
      recall_at_5fpr/open_base_sampling_penalty: 0.9963
      recall_at_5fpr/closed_chat_greedy: 0.9908
      recall_at_5fpr/closed_chat_sampling: 0.9773
      recall_at_5fpr/closed_base_greedy: 0.9869
      recall_at_5fpr/closed_base_sampling: 0.966
      recall_at_5fpr/mean_of_cells: 0.9906
      recall_at_5fpr/penalty_vs_none: 0.0019
      recall_at_5fpr/base_vs_chat: -0.0048
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Tables 10 and 11, on its own split
    figures:
      recall_at_5fpr/open_chat_greedy: 0.9998
      recall_at_5fpr/open_chat_greedy_penalty: 0.9998
      recall_at_5fpr/open_chat_sampling: 1.0
      recall_at_5fpr/open_chat_sampling_penalty: 0.9993
      recall_at_5fpr/open_base_greedy: 1.0
      recall_at_5fpr/open_base_greedy_penalty: 0.9995
      recall_at_5fpr/open_base_sampling: 0.9943
      recall_at_5fpr/open_base_sampling_penalty: 0.9993
      recall_at_5fpr/closed_chat_greedy: 0.9965
      recall_at_5fpr/closed_chat_sampling: 0.9893
      recall_at_5fpr/closed_base_greedy: 0.9963
      recall_at_5fpr/closed_base_sampling: 0.9884
      recall_at_5fpr/mean_of_cells: 0.9969
      recall_at_5fpr/penalty_vs_none: 0.0009
      recall_at_5fpr/base_vs_chat: -0.0011
  - system: Longformer
    source: PAWN paper, Table 10, on its own split
    figures: {recall_at_5fpr/mean_of_cells: 0.9894}
  - system: RoBERTa
    source: PAWN paper, Table 10, on its own split
    figures: {recall_at_5fpr/mean_of_cells: 0.995}
