# @package _global_
# Ridge paper, figure 2: bias and variance against α, strength and aspect ratio
defaults:
  - override /features: random_mlp
  - override /augment: [none, salt_pepper]

augment:
  salt_pepper:
    sigma: 1.0
grid:
  ridge: [1e-2]
  aspect_ratio: [0.75]
parts:
  weight: ["grid.alpha=[0,0.05,0.1,0.2,0.35,0.5,0.65,0.8,0.9,1]"]
  strength: ["augment.salt_pepper.keep=[0.05,0.2,0.35,0.5,0.65,0.8,0.9,0.95,1]"]
  ratio: ["grid.aspect_ratio=${logspace:-0.8,0.8,13}"]
