defaults:
  - core
  - _self_

beta: &log_spaced [0.1, 0.167, 0.278, 0.464, 0.774, 1.292, 2.154, 3.594, 5.995, 10.0]
sigma: *log_spaced
