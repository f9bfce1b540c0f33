# @package _global_
# Ridge paper, figure 5: inpainting digits from random features
defaults:
  - override /dataset: mnist
  - override /task: inpainting
  - override /features: random_mlp
  - override /augment: [none, noise, masking, salt_pepper]
  - override /estimator: [equivalent_stratified, equivalent, monte_carlo]

grid:
  aspect_ratio: [0.25, 0.35, 0.5, 0.7, 0.85, 1, 1.2, 1.4, 2, 3, 4, 8]
