# The published interaction benchmark, with the 50 replicates behind its intervals.
defaults:
  - paper
  - _self_

replicates: 50
