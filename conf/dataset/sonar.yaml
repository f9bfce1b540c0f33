# Sonar returns from mines and rocks, 208 rows
_target_: daug_cli.data.uci.Sonar
url: https://archive.ics.uci.edu/static/public/151/connectionist+bench+sonar+mines+vs+rocks.zip
preset: # the PNL paper's settings
  hidden: [20, 40, 20]
  training: { rate: 0.05, repeats: 100 }
  pnl: { shape: [2, 2, 3, 5], order: 1, dim: 9, decoder_order: 2, k: 2 }
