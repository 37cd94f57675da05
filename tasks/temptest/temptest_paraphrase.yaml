group: temptest_paraphrase
task:
  - temptest_paraphrase_xsum
  - temptest_paraphrase_squad
  - temptest_paraphrase_writing
metadata:
  aigt_average: plain
