mgcv:
  _target_: cidersim.ExternalProgram
  command: [Rscript]
  file: mgcv.R  # beside this file
  time_limit: 600  # seconds for one replicate
