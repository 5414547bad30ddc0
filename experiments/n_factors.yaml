defaults:
  - override /study: microbiome

question:
  name: n_factors
  text: How does recovery depend on the number of NMF factors?
  show:
    recovered: reaches
    effect_cause_reported: reaches
    cause_split: ends
    no_effect_any_reported: highest
    converged: table

replicates: 80
vary:
  n_factors: [1, 2, 3, 4, 5, 7, 10, 15]
