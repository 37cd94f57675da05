task: aigt_demo
class: !function aigt_plugin.harness.task.DetectionTask
derive:
  source: pydoc
  pairs: 80
  prompt: {tokens: 30}
  write: {}
  cut: {tokens: 50}
report:
  measures: [auroc, avg_recall, human_recall, machine_recall]
  cluster: document
licence: PSF-2.0
citation: "Python Software Foundation, The Python Language Reference"
