cider_bayes:
  _target_: cidersim.interaction.methods.cider_bayes.CiderBayes
