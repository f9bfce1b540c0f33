# Mixup at a classifier's input or after a random block
manifold_mixup:
  _target_: daug_cli.augment.interpolation.ManifoldMixup
  beta: 1.0
