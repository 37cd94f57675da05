group: mage
task:
  - mage_tb1
  - mage_tb2
  - mage_tb3
  - mage_tb4
  - mage_tb5
  - mage_tb6
  - mage_tb7
  - mage_tb8
