# One of two schemes, chosen with a probability that depends on the label
mixture:
  _target_: daug_cli.augment.mixture.Mixture
  slope: 2.0 # `first` has probability sigmoid(slope · label + offset); docs/ridge.md defines the label
  offset: 0.0
  first:
    _target_: daug_cli.augment.elementwise.Masking
    keep: 0.5
  second:
    _target_: daug_cli.augment.elementwise.Noise
    sigma: 0.25
