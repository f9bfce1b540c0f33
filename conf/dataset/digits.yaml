# scikit-learn's 1,797 digits of 8×8 pixels
_target_: daug_cli.data.digits.Digits
preset:
  model: mlp
  training: { repeats: 20 }
