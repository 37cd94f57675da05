class: !function aigt_plugin.harness.task.DetectionTask
files:
  # MAGE's, repeated because `include` replaces `files` whole.
  train:
    path: mage/train.csv
    format: mage
    hub: {repo: yaful/MAGE, file: train.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 319071
    licence: Apache-2.0
  valid:
    path: mage/valid.csv
    format: mage
    hub: {repo: yaful/MAGE, file: valid.csv, revision: 342663f0a2b775455c023f5d36a1341ff0ec5402}
    rows: 56792
    licence: Apache-2.0
  clean:
    path: raid/train_none.csv
    format: raid
    url: https://dataset.raid-bench.xyz/train_none.csv
    rows: 467985
    licence: MIT
  attacked:
    path: raid/train.csv
    format: raid
    hub: {repo: liamdugan/raid, file: train.csv, revision: 865cac74188466cb0c3b7574a10204007b57a459}
    rows: 5615820
    sha256: 52f04ceebc126064e68fbd22d8b736964065745464f4bfd52e488150b49f84e4
    licence: MIT
  extra_none:
    path: raid/extra_none.csv
    format: raid
    url: https://dataset.raid-bench.xyz/extra_none.csv
    rows: 169925
    licence: MIT
  extra:
    path: raid/extra.csv
    format: raid
    hub: {repo: liamdugan/raid, file: extra.csv, revision: 865cac74188466cb0c3b7574a10204007b57a459}
    rows: 2039100
    licence: MIT
  hidden:
    path: raid/test.csv
    format: raid
    hub: {repo: liamdugan/raid, file: test.csv, revision: 865cac74188466cb0c3b7574a10204007b57a459}
    rows: 672000
    licence: MIT
  hidden_none:
    path: raid/test_none.csv
    format: raid
    url: https://dataset.raid-bench.xyz/test_none.csv
    rows: 56000
    licence: MIT
split: {valid: 0.1, test: 0.1, seed: 0}
test: {file: clean, part: test}
report:
  protocol: raid
  measures: [recall_at_5fpr, recall_at_1fpr, auroc]
  cluster: source_id
  cells:
    open_chat_greedy:
      {generator: &open_chat [llama-chat, mistral-chat, mpt-chat], decoding: greedy, penalty: "no"}
    open_chat_greedy_penalty: {generator: *open_chat, decoding: greedy, penalty: "yes"}
    open_chat_sampling: {generator: *open_chat, decoding: sampling, penalty: "no"}
    open_chat_sampling_penalty: {generator: *open_chat, decoding: sampling, penalty: "yes"}
    open_base_greedy:
      {generator: &open_base [mistral, mpt, gpt2], decoding: greedy, penalty: "no"}
    open_base_greedy_penalty: {generator: *open_base, decoding: greedy, penalty: "yes"}
    open_base_sampling: {generator: *open_base, decoding: sampling, penalty: "no"}
    open_base_sampling_penalty: {generator: *open_base, decoding: sampling, penalty: "yes"}
    closed_chat_greedy:
      {generator: &closed_chat [chatgpt, gpt4, cohere-chat], decoding: greedy}
    closed_chat_sampling: {generator: *closed_chat, decoding: sampling}
    closed_base_greedy:
      {generator: &closed_base [cohere, gpt3], decoding: greedy}
    closed_base_sampling: {generator: *closed_base, decoding: sampling}
  summaries:
    mean_of_cells:
      of: [open_chat_greedy, open_chat_greedy_penalty, open_chat_sampling,
        open_chat_sampling_penalty, open_base_greedy, open_base_greedy_penalty, open_base_sampling,
        open_base_sampling_penalty, closed_chat_greedy, closed_chat_sampling, closed_base_greedy,
        closed_base_sampling]
    sampling_vs_greedy:
      by: median
      of: [open_chat_sampling, open_chat_sampling_penalty, open_base_sampling,
        open_base_sampling_penalty, closed_chat_sampling, closed_base_sampling]
      minus: [open_chat_greedy, open_chat_greedy_penalty, open_base_greedy,
        open_base_greedy_penalty, closed_chat_greedy, closed_base_greedy]
    penalty_vs_none:
      by: median
      of: [open_chat_greedy_penalty, open_chat_sampling_penalty, open_base_greedy_penalty,
        open_base_sampling_penalty]
      minus: [open_chat_greedy, open_chat_sampling, open_base_greedy, open_base_sampling]
    base_vs_chat:
      by: median
      of: [open_base_greedy, open_base_greedy_penalty, open_base_sampling,
        open_base_sampling_penalty, closed_base_greedy, closed_base_sampling]
      minus: [open_chat_greedy, open_chat_greedy_penalty, open_chat_sampling,
        open_chat_sampling_penalty, closed_chat_greedy, closed_chat_sampling]
licence: MIT
citation: >-
  Dugan et al., RAID: A Shared Benchmark for Robust Evaluation of Machine-Generated Text
  Detectors, ACL 2024
