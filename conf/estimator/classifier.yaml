# Train a neural classifier with each scheme, and compare their accuracies
classifier:
  _target_: daug_cli.classify.estimator.Classifier
  protocol: paired # or paper: one split, one model, 20 half-size bootstrap draws
  # A null setting takes the data set's value, within the budget's limit.
  repeats: null
  epochs: null
  rows: null # training rows: a number, a list, or all
  rate: null
  batch: null
  alpha: 0.5 # the probability that a row-wise scheme, such as noise or masking, replaces a row
  precision: auto # bfloat16 for convolutions, where the hardware supports it
  capture: false # on a GPU, replay each step as a CUDA graph
  streams: 1 # on a GPU, the number of repeats that train at once
  preset: ${oc.select:dataset.preset.training,{}}
  caps: ${budget.classifier}
