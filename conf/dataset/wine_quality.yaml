# Red and white wines, 6,497 rows in 7 quality classes
_target_: daug_cli.data.uci.WineQuality
url: https://archive.ics.uci.edu/static/public/186/wine+quality.zip
preset: # the PNL paper's settings
  hidden: [8, 16, 8]
  training: { rate: 0.1 }
  pnl: { shape: [2, 2, 3], order: 2, dim: 10, decoder_order: 1, k: 5 }
