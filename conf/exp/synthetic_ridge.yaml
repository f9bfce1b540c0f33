# @package _global_
# Ridge paper, figure 1: risk, alignment and chi against λ, for several α
defaults:
  - override /features: random_mlp
  - override /augment: [none, salt_pepper]

augment:
  salt_pepper:
    sigma: 1.0
grid:
  ridge: ${logspace:-4,1,16}
  aspect_ratio: [0.75]
  alpha: [0.25, 0.5, 0.9]
plot:
  metrics: [risk, alignment, chi]
