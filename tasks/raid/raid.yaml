include: _raid.yaml
task: raid
published:
  - system: PAWN (GPT-2)
    detector: pawn
    backbone: openai-community/gpt2
    source: PAWN paper, Tables 10 and 11, on its own split
    figures:
      recall_at_5fpr/open_chat_greedy: 0.9656
      recall_at_5fpr/open_chat_greedy_penalty: 0.8857
      recall_at_5fpr/open_chat_sampling: 0.937
      recall_at_5fpr/open_chat_sampling_penalty: 0.793
      recall_at_5fpr/open_base_greedy: 0.9053
      recall_at_5fpr/open_base_greedy_penalty: 0.8403
      recall_at_5fpr/open_base_sampling: 0.5752
      recall_at_5fpr/open_base_sampling_penalty: 0.8156
      recall_at_5fpr/closed_chat_greedy: 0.9016
      recall_at_5fpr/closed_chat_sampling: 0.7202
      recall_at_5fpr/closed_base_greedy: 0.8434
      recall_at_5fpr/closed_base_sampling: 0.7537
      recall_at_5fpr/mean_of_cells: 0.8281
      recall_at_5fpr/penalty_vs_none: -0.0932
      recall_at_5fpr/base_vs_chat: -0.0656
  - system: PAWN (Llama-3.2-1B)
    detector: pawn
    backbone: meta-llama/Llama-3.2-1B-Instruct
    source: PAWN paper, Tables 10 and 11, on its own split
    figures:
      recall_at_5fpr/open_chat_greedy: 0.9833
      recall_at_5fpr/open_chat_greedy_penalty: 0.92
      recall_at_5fpr/open_chat_sampling: 0.9626
      recall_at_5fpr/open_chat_sampling_penalty: 0.8161
      recall_at_5fpr/open_base_greedy: 0.989
      recall_at_5fpr/open_base_greedy_penalty: 0.8685
      recall_at_5fpr/open_base_sampling: 0.5207
      recall_at_5fpr/open_base_sampling_penalty: 0.8244
      recall_at_5fpr/closed_chat_greedy: 0.931
      recall_at_5fpr/closed_chat_sampling: 0.7324
      recall_at_5fpr/closed_base_greedy: 0.8315
      recall_at_5fpr/closed_base_sampling: 0.7504
      recall_at_5fpr/mean_of_cells: 0.8442
      recall_at_5fpr/penalty_vs_none: -0.1266
      recall_at_5fpr/base_vs_chat: -0.0976
  - system: Longformer
    source: PAWN paper, Table 10, on its own split
    figures: {recall_at_5fpr/mean_of_cells: 0.7715}
  - system: RoBERTa
    source: PAWN paper, Table 10, on its own split
    figures: {recall_at_5fpr/mean_of_cells: 0.8202}
