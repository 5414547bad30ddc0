defaults:
  - override /study: microbiome

question:
  name: effect_size
  text: What is the smallest effect found at 80% power, in common and in rare species?
  show:
    effect_cause_reported: reaches
    recovered: table
    effect_confounded_reported: highest

replicates: 120
scenarios:
  common: {}
  uncommon: {causal_ranks: [41, 100]}
  rare: {causal_ranks: [101, 200]}
vary:
  beta: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.6, 0.8]
