# No augmentation
none:
  _target_: daug_cli.augment.scheme.NoAugmentation
