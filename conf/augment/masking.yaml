# Set random inputs to their mean
masking:
  _target_: daug_cli.augment.elementwise.Masking
  keep: 0.8
