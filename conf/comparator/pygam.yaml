pygam:
  _target_: cidersim.interaction.methods.pygam.PyGam
  search_smoothing: false  # true: pyGAM's grid search by GCV, at ten times the cost
