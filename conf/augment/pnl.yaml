# Pseudo-non-linear augmentation, with defaults chosen from the data
pnl:
  _target_: daug_cli.augment.pnl.Pnl
  amount: 0.2 # new rows for a classifier, as a fraction of its training rows
  allot: proportional # the allocation of new rows to classes: proportional, equal or balance
  # A null setting is derived from the data; docs/pnl.md has the defaults.
  shape: null
  order: null
  interactions: null # sets of modes, such as [[0, 1], [1, 2]], instead of an order
  floor: null # a fraction of the value range
  scaling: null # rank, column or global
  latent: mix # or perturb
  partners: null # for latent=mix: the number of nearest neighbours from which the partner is drawn
  bandwidth: 0.05 # for latent=perturb: the scale of the noise
  decoder: inverse # or neighbor_mean, or stated
  decoder_order: 1 # for decoder=stated
  k: null # the number of neighbours from which a latent is decoded
  keep_size: null # whether the encoding includes a sample's sum; true for tables
  reach: null # the longest move of guided perturbation; 0 disables it
