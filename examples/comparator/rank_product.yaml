rank_product:
  _target_: cidersim.PythonFunction
  file: rank_product.py  # beside this file
  function: score
  arguments:
    power: 1
  time_limit: 60  # seconds for one replicate
