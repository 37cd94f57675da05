class: !function aigt_plugin.harness.task.DetectionTask
files:
  english:
    path: m4/SubtaskA.jsonl
    format: m4
    url: https://drive.google.com/uc?id=1WS2tNQ50sjXucWSSLmrah87be39huRKw
    sha256: fbc0dbbb4045d8cde332bc4d9bed183f36704bca859d40bf750c5e3ea8d4b7f9
    licence: none stated
# A generator has no humans of its own, so both classes are split, and keep their natural ratio.
split: {test: 0.2, valid: 0.16}
report:
  measures: [accuracy, f1, auroc]
licence: none stated
citation: >-
  Wang et al., M4GT-Bench: Evaluation Benchmark for Black-Box Machine-Generated Text Detection,
  ACL 2024
