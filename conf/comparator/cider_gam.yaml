cider_gam:
  _target_: cidersim.interaction.methods.cider_gam.CiderGam
