discordant:
  _target_: cidersim.interaction.methods.discordant.Discordant
  correlation: spearman  # or pearson
