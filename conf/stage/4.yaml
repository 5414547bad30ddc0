# @package _global_
defaults:
  - override /comparator: [cider_gam, diffcorr, dgca, discordant, dingo]

stage:
  number: 4
  real_tfs: true
  additive_background: false
