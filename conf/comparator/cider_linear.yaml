cider_linear:
  _target_: cidersim.interaction.methods.cider_linear.CiderLinear
