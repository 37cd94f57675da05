group: mage_tb1
task:
  - mage_tb1_cmv
  - mage_tb1_yelp
  - mage_tb1_xsum
  - mage_tb1_tldr
  - mage_tb1_eli5
  - mage_tb1_wp
  - mage_tb1_roct
  - mage_tb1_hswag
  - mage_tb1_squad
  - mage_tb1_sci_gen
metadata:
  aigt_average: weighted
