# Taiwanese companies, 6,819 rows, of which 220 went bankrupt
_target_: daug_cli.data.uci.Bankruptcy
url: https://archive.ics.uci.edu/static/public/572/taiwanese+bankruptcy+prediction.zip
preset: # the PNL paper's settings
  hidden: [8]
  training: { rate: 0.01 } # most repeats diverge at 0.1
  pnl: { shape: [5, 19], order: 1, dim: 23, decoder_order: 1, k: 5 }
