# @package _global_
# Ridge paper, figures 3 and 4: inpainting digits, against aspect ratio
defaults:
  - override /dataset: mnist
  - override /task: inpainting
  - override /augment: [none, noise, masking, salt_pepper]
  - override /estimator: [equivalent_stratified, equivalent, monte_carlo]

grid:
  aspect_ratio: [0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4, 5.5, 8, 12]
