defaults:
  - override /study: microbiome

question:
  name: lag
  text: What if the analysis assumes the wrong lag?
  show:
    effect_cause_reported: lowest
    effect_cause_estimate: highest
    no_effect_any_reported: highest

replicates: 300
vary:
  lag_weeks: [4, 6, 8, 10, 12, 14, 16, 20, 24]  # the true lag is 10 weeks
