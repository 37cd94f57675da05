group: temptest_whitebox
task:
  - temptest_whitebox_xsum
  - temptest_whitebox_squad
  - temptest_whitebox_writing
metadata:
  aigt_average: plain
