# Noise proportional to each input, or one random factor on a row and its label
heteroskedastic:
  _target_: daug_cli.augment.elementwise.Heteroskedastic
  sigma: 0.5
  change_labels: false
