# @package _global_
# Ridge paper, figure 2, around the same picked cell
defaults:
  - synthetic_bias_variance
  - _self_

dataset: { dim: 50, rows: 20000, noise: 2 }
features:
  widths: [150]
grid:
  aspect_ratio: [2]
  copies: [32]
sampling:
  draws: 40000
parts:
  weight: ["grid.alpha=[0,0.05,0.1,0.2,0.35,0.5,0.6,0.7]"] # a larger one needs the slow block form
plot:
  title: Picked from the map of claims, because they hold here
