grid:
  ridge:
  - 0.001
  aspect_ratio:
  - 1
  - 2
  alpha:
  - 0.5
  copies:
  - .inf
sampling:
  draws: 100000
  copies: 8
plot:
  kind: curves
  metrics:
  - risk
  - bias
  - variance
parts: {}
seed: 0
device: auto
data_dir: data
out: f2
budget:
  name: quick
  trials: 3
  autoencoder_epochs: 20
  classifier:
    mlp:
      rows: 5000
      epochs: 30
      repeats: 10
    m5:
      rows: 3000
      epochs: 10
      repeats: 2
    other:
      rows: 3000
      epochs: 3
      repeats: 2
model:
  _target_: daug_cli.classify.models.Auto
  prefer: null
  hidden:
  - 64
  - 64
dataset:
  _target_: daug_cli.data.gaussian.Gaussian
  dim: 10
  decay: 1.0
  teacher:
  - 200
  noise: 0.5
  outputs: 1
  rows: 500
  test_rows: 100
task:
  _target_: daug_cli.data.tasks.Task
features:
  _target_: daug_cli.features.maps.Identity
augment:
  none:
    _target_: daug_cli.augment.scheme.NoAugmentation
  masking:
    _target_: daug_cli.augment.elementwise.Masking
    keep: 0.8
estimator:
  equivalent:
    _target_: daug_cli.ridge.estimators.Equivalent
  monte_carlo:
    _target_: daug_cli.ridge.estimators.MonteCarlo
    trials: 3
