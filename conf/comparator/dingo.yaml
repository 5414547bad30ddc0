dingo:
  _target_: cidersim.interaction.methods.dingo.DINGO
  bootstraps: 100
