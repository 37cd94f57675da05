group: both_domains
task: [harbour, orchard]
metadata: {aigt_average: weighted}
