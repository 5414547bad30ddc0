defaults:
  - override /study: microbiome

question:
  name: recovery
  text: How often is the cause recovered, and reported, under `effect`?
  show:
    recovered: ends
    effect_cause_reported: ends
    effect_confounded_reported: ends
    causal_share: table
    cause_split: table
    lagged_pairs: table

replicates: 400
