group: temptest_graybox
task:
  - temptest_graybox_xsum
  - temptest_graybox_squad
  - temptest_graybox_writing
metadata:
  aigt_average: plain
