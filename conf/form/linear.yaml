name: linear
function: cidersim.interaction.generate.forms.linear
formula: βX + βT + βXT
stages: [1, 2]
