# @package _global_
# Ridge paper, theorem 1: the gap between theory and one draw, against n and λ
defaults:
  - override /augment: [none, salt_pepper]

dataset:
  teacher: [] # a linear teacher is the same problem at every size
  decay: 0.5
  rows: 40000
  test_rows: 10000
augment:
  salt_pepper:
    sigma: 1.0
grid:
  ridge: ${logspace:-4,0,9}
  aspect_ratio: [0.9]
plot:
  kind: convergence
parts:
  n50: [dataset.dim=45]
  n100: [dataset.dim=90]
  n200: [dataset.dim=180]
  n400: [dataset.dim=360]
  n800: [dataset.dim=720]
