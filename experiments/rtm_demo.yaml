defaults:
  - override /study: microbiome

question:
  name: rtm_demo
  text: How large an effect does regression to the mean fake, and does the baseline remove it?
  show:
    no_effect_confounded_estimate: ends
    no_effect_confounded_reported: table

replicates: 300
analyses:
  change_score: {model: change_score}
  baseline: {model: baseline}
  centred_baseline: {model: centred_baseline}
  pipeline: {}
