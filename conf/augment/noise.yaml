# Add Gaussian noise
noise:
  _target_: daug_cli.augment.elementwise.Noise
  sigma: 0.25
