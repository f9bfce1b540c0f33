# Encode a training row, add noise to its latent code, and decode it
autoencoder:
  _target_: daug_cli.augment.autoencoder.Autoencoder
  amount: 0.2
  allot: equal
  dim: ${oc.select:dataset.preset.pnl.dim,null} # the hidden width of a dense autoencoder, or the code size for images
  code: 3 # the code size of a dense autoencoder
  noise: 0.05
  epochs: null # null is 100 for images and audio, else 200, up to max_epochs
  max_epochs: ${budget.autoencoder_epochs}
  rate: 1e-3
  batch: 64
