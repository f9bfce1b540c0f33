# Blend random pairs of rows and their labels
mixup:
  _target_: daug_cli.augment.interpolation.Mixup
  beta: 1.0 # the weight is Beta(beta, beta)
