# @package _global_
# Ridge paper, figure 1, at a cell of synthetic_claims that was picked because the claims hold there
defaults:
  - synthetic_ridge
  - _self_

dataset: { dim: 50, rows: 20000, noise: 2 }
features:
  widths: [150]
grid:
  ridge: ${logspace:-4,0,13}
  aspect_ratio: [2]
  alpha: [0.25, 0.5, 0.7] # a larger one needs the block form, which is slow at 32 copies
  copies: [32]
sampling:
  draws: 40000
plot:
  title: Picked from the map of claims, because they hold here
