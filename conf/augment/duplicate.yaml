# Repeat rows unchanged, as a control
duplicate:
  _target_: daug_cli.augment.interpolation.Duplicate
  amount: 0.2
  allot: proportional
