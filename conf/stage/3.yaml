# @package _global_
defaults:
  - override /comparator: [cider_gam, diffcorr, dgca, discordant, dingo]

stage:
  number: 3
  real_tfs: false
  additive_background: false
