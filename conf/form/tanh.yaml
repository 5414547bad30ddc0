name: tanh
function: cidersim.interaction.generate.forms.tanh
formula: β · tanh(3X) · T
stages: [3, 4]
