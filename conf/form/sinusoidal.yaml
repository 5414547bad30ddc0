name: sinusoidal
function: cidersim.interaction.generate.forms.sinusoidal
formula: β · sin(2XT)
stages: [3, 4]
