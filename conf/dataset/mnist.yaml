# MNIST, 70,000 digits (downloads 11 MB)
_target_: daug_cli.data.digits.Mnist
mirrors:
  - https://ossci-datasets.s3.amazonaws.com/mnist/
  - http://yann.lecun.com/exdb/mnist/
preset: # the PNL paper's settings
  model: mlp
  hidden: [128]
  # The floor is 1e-5 on pixels from 0 to 255.
  pnl: { shape: [7, 2, 2, 7, 2, 2], order: 1, dim: 17, decoder_order: 1, k: 8, floor: 3.92157e-8 }
