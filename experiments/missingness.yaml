defaults:
  - override /study: microbiome

question:
  name: missingness
  text: What if visits are missed more, or sicker patients drop out?
  show:
    effect_cause_reported: ends
    no_effect_any_reported: highest
    effect_cause_estimate: table

replicates: 80
scenarios:
  stools_end_at_dropout: {stools_end_at_dropout: true}
vary:
  assay_missed: [0.2, 0.4, 0.6]
  stool_missed: [0.3, 0.6, 0.8]
  dropout_sickness: [0, 1, 2]
