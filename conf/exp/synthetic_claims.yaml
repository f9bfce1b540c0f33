# @package _global_
# Not in the ridge paper: a map of where its claims hold, by misspecification, label noise, strength and aspect ratio
defaults:
  - override /features: random_mlp
  - override /augment: [none, salt_pepper]
  - override /estimator: equivalent

dataset:
  dim: 50
  rows: 20000
features:
  widths: [150]
augment:
  salt_pepper:
    sigma: 1.0
    keep: [0.95, 0.8, 0.6, 0.3]
grid:
  ridge: ${logspace:-4,2,13}
  aspect_ratio: [0.25, 0.5, 1, 2]
  copies: [32]
sampling:
  draws: 40000
plot:
  kind: claims
parts: # a deeper teacher is further from the student's span
  linear teacher, noise 0.1: [&linear "dataset.teacher=[]", &low dataset.noise=0.1]
  linear teacher, noise 0.5: [*linear, &medium dataset.noise=0.5]
  linear teacher, noise 2: [*linear, &high dataset.noise=2]
  1-layer teacher, noise 0.1: [&shallow "dataset.teacher=[200]", *low]
  1-layer teacher, noise 0.5: [*shallow, *medium]
  1-layer teacher, noise 2: [*shallow, *high]
  4-layer teacher, noise 0.1: [&deep "dataset.teacher=[200,200,200,200]", *low]
  4-layer teacher, noise 0.5: [*deep, *medium]
  4-layer teacher, noise 2: [*deep, *high]
  # Three cells again, with simulation
  1-layer teacher, noise 0.5, simulated:
    - *shallow
    - *medium
    - grid.aspect_ratio=[0.5]
    - &strength augment.salt_pepper.keep=[0.8]
    - &simulation estimator=[equivalent,monte_carlo]
    - &trials estimator.monte_carlo.trials=200
  1-layer teacher, noise 2, simulated: [*shallow, *high, &wide "grid.aspect_ratio=[2]", *strength, *simulation, *trials]
  linear teacher, noise 0.5, simulated: [*linear, *medium, *wide, *strength, *simulation, *trials]
