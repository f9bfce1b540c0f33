# Interpolate between a row and one of its nearest neighbours in its class
smote:
  _target_: daug_cli.augment.interpolation.Smote
  amount: 0.2
  allot: balance
  k: 5
