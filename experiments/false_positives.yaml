defaults:
  - override /study: microbiome

question:
  name: false_positives
  text: How often is anything reported under `no_effect`?
  show:
    no_effect_any_reported: ends
    no_effect_confounded_reported: ends

replicates: 400
