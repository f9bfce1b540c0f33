grid:
  ridge:
  - 0.001
  aspect_ratio:
  - 0.25
  - 0.5
  - 1
  - 2
  - 4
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
out: classifier
budget:
  name: quick
  trials: 40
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
      rows: 1500
      epochs: 3
      repeats: 1
model:
  _target_: daug_cli.classify.models.Auto
  prefer: null
  hidden:
  - 64
  - 64
dataset:
  _target_: daug_cli.data.file.File
  path: table.csv
  target: label
  test: null
  task: null
  types: {}
  header: null
  separator: null
  decimal: null
  date_format: null
  missing: []
  encoding: utf-8
  sheet: null
  size: 64
  rate: 8000
  seconds: null
task:
  _target_: daug_cli.data.tasks.Task
features:
  _target_: daug_cli.features.maps.Identity
augment:
  none:
    _target_: daug_cli.augment.scheme.NoAugmentation
  noise:
    _target_: daug_cli.augment.elementwise.Noise
    sigma: 0.25
  smote:
    _target_: daug_cli.augment.interpolation.Smote
    amount: 0.2
    allot: balance
    k: 5
estimator:
  classifier:
    _target_: daug_cli.classify.estimator.Classifier
    protocol: paired
    repeats: 3
    epochs: 6
    rows: null
    rate: null
    batch: null
    alpha: 0.5
    precision: auto
    preset: {}
    caps:
      mlp:
        rows: 5000
        epochs: 30
        repeats: 10
      m5:
        rows: 3000
        epochs: 10
        repeats: 2
      other:
        rows: 1500
        epochs: 3
        repeats: 1
