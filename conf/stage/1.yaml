# @package _global_
defaults:
  - override /comparator: [cider_linear, diffcorr, dgca, discordant, dingo]
  - override /form: linear

stage:
  number: 1
  real_tfs: false
  additive_background: true
