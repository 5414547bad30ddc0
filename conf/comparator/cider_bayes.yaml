cider_bayes:
  _target_: cidersim.interaction.methods.cider_bayes.CiderBayes
  # Whether main effects of like size make an interaction likelier.
  heredity: true
