class: !function aigt_plugin.harness.task.DetectionTask
files:
  multilingual:
    path: m4/SubtaskA_multilingual.jsonl
    format: m4
    url: https://drive.google.com/uc?id=1P0nSHpkB1MFzvglqm7W_hIshE2Qpoiuo
    sha256: bbace883094cd8cb5c5e44a954d066d0f77acbfffe9faa58fcf8d1e16aa50a58
    licence: none stated
report:
  measures: [accuracy, macro_f1, auroc]
licence: none stated
citation: >-
  Wang et al., M4GT-Bench: Evaluation Benchmark for Black-Box Machine-Generated Text Detection,
  ACL 2024
