name: synergy
function: cidersim.interaction.generate.forms.synergy
formula: β · logistic(X) · logistic(T)
stages: [3, 4]
