# 5,000 MNIST digits that install with daug
_target_: daug_cli.data.digits.Mnist5k
preset: # as for mnist
  model: mlp
  hidden: [128]
  # The floor is 1e-5 on pixels from 0 to 255.
  pnl: { shape: [7, 2, 2, 7, 2, 2], order: 1, dim: 17, decoder_order: 1, k: 8, floor: 3.92157e-8 }
