# The published interaction benchmark: 24 sweeps.
sweeps:
  - stage=1,2 form=linear sep=v1,v2
  - stage=3,4 form=tanh,sinusoidal,stoichiometry,synergy,quadratic sep=v1,v2
