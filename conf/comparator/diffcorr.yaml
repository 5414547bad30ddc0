diffcorr:
  _target_: cidersim.interaction.methods.diffcorr.DiffCorr
