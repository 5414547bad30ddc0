# @package _global_
defaults:
  - override /comparator: [cider_linear, diffcorr, dgca, discordant, dingo]
  - override /form: linear

stage:
  number: 2
  real_tfs: true
  additive_background: true
