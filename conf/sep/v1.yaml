name: v1
mu: 1.5
