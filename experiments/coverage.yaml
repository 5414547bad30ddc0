defaults:
  - override /study: microbiome

question:
  name: coverage
  text: Are the estimates unbiased, and do 95% intervals cover the true effect?
  measure: coverage
  show:
    beta: table
    estimand: ends
    effect_cause_estimate: ends
    bias: ends
    covers_estimand: ends
    covers_beta: ends
    covers_zero: ends

replicates: 200
