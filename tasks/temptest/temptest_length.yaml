group: temptest_length
task:
  - temptest_length_xsum
  - temptest_length_squad
  - temptest_length_writing
metadata:
  aigt_average: plain
