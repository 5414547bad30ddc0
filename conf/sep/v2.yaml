name: v2
mu: 0.5
