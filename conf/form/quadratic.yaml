name: quadratic
function: cidersim.interaction.generate.forms.quadratic
formula: β · T · (X² − 1)
stages: [3, 4]
