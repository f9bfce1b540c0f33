# Pseudo-non-linear augmentation at the paper's settings for the data set
pnl_paper:
  _target_: daug_cli.augment.pnl.Pnl
  amount: 0.2
  allot: equal
  shape: ${oc.select:dataset.preset.pnl.shape,null}
  order: ${oc.select:dataset.preset.pnl.order,null}
  floor: ${oc.select:dataset.preset.pnl.floor,1e-5}
  scaling: global
  latent: perturb
  bandwidth: 0.05
  decoder: neighbor_mean
  decoder_order: ${oc.select:dataset.preset.pnl.decoder_order,1}
  k: ${oc.select:dataset.preset.pnl.k,5}
  keep_size: false
  reach: 0
