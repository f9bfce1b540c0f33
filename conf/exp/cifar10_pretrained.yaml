# @package _global_
# Not in the ridge paper: its theory for a pretrained ResNet-18's features of CIFAR-10, under flips and shifts
defaults:
  - override /dataset: cifar10
  - override /features: pretrained
  - override /augment: [none, policy]
  - override /estimator: [equivalent_stratified, equivalent, monte_carlo]

features:
  size: 32 # the images' own
augment:
  policy:
    steps: [{ operation: horizontal_flip }, { operation: translation }]
estimator:
  monte_carlo:
    trials: 10 # each embeds new copies
grid:
  ridge: [0.03]
  aspect_ratio: [0.6, 1, 2, 4, 8, 16]
  copies: [2]
sampling:
  draws: 20000
