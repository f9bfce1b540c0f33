# @package _global_
# PNL paper: projections and samples of MNIST and CIFAR-10, compared with other generators
defaults:
  - override /dataset: mnist
  - override /augment: [pnl_paper, pnl, autoencoder]
  - override /estimator: []

estimator:
  pnl_samples:
    _target_: daug_cli.paper_figures.samples.SampleGallery
    per_class: 500
    kde_bandwidth: 0.1176 # 30 of 255
    interpolation_steps: 20
parts:
  mnist: [dataset=mnist]
  cifar10: [dataset=cifar10]
