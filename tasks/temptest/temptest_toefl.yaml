include: _temptest.yaml
task: temptest_toefl
test: {file: [toefl, polished, native]}
train: {file: [xsum, squad]}
valid: {file: writing}
derive:
  cut: {tokens: 50}
  fitting:
    prompt: {tokens: 30}
    write: {}
    cut: {tokens: 50}
settings:
  detectors: [temptest, fast_detectgpt]
  threshold: equal_error
report:
  # A figure over all rows would mix the native essays into the confusion matrix.
  measures: []
  slice_measures: [human_recall, false_positive_rate, machine_recall]
  cells:
    toefl: {domain: toefl}
    native: {domain: hewlettstudentessay}
  cluster: document
licence: MIT
citation: "Kempton et al., TempTest, AISTATS 2025, on the essays of Liang et al., GPT Detectors Are Biased Against Non-native English Writers, Patterns 2023"
