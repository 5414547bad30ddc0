defaults:
  - override /study: microbiome

question:
  name: assay_schedule
  text: What does measuring the outcome more often buy?
  show:
    effect_cause_reported: ends
    no_effect_any_reported: highest
    outcomes_used: table

replicates: 100
analyses:
  full_effect: {}
  half_effect: {beta: 0.2}
vary:
  assay_every: [1, 2, 3, 5, 8, 12]
