group: m4
task:
  - m4_domain
  - m4_language
  - m4_generator
