defaults:
  - override /study: microbiome

question:
  name: confounding
  text: How often are the confounded species blamed, as their driver grows or persists?
  show:
    no_effect_confounded_reported: highest
    effect_confounded_reported: highest
    no_effect_any_reported: highest

replicates: 100
analyses:
  pipeline: {}
  centred_baseline: {model: centred_baseline}
  same_visit_screen: {model: same_visit}
vary:
  driver_persistence: [0, 0.3, 0.5, 0.8, 0.9]
  driver_effect: [0, 0.2, 1.2]
