dgca:
  _target_: cidersim.interaction.methods.dgca.DGCA
  correlation: pearson  # or spearman
  permutations: 10
