group: temptest_blackbox
task:
  - temptest_blackbox_xsum
  - temptest_blackbox_writing
  - temptest_blackbox_pubmed
metadata:
  aigt_average: plain
