# Replace random inputs with Gaussian noise
salt_pepper:
  _target_: daug_cli.augment.elementwise.SaltPepper
  keep: 0.8
  sigma: 0.25
