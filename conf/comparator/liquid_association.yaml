liquid_association:
  _target_: cidersim.interaction.methods.liquid_association.LiquidAssociation
