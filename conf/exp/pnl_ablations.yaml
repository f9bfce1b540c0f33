# @package _global_
# PNL paper: MNIST samples by bandwidth, neighbours, shape and order
defaults:
  - override /dataset: mnist
  - override /augment: [pnl_paper]
  - override /estimator: []

estimator:
  pnl_ablations:
    _target_: daug_cli.paper_figures.ablations.Ablations
    per_class: 100
    bandwidths: [0.01, 0.05, 0.1, 0.2, 0.5]
    neighbours: [1, 4, 8, 16]
    shapes: # each with its highest order
      - [[7, 2, 2, 7, 2, 2], 4]
      - [[7, 2, 2, 7, 4], 3]
      - [[7, 4, 7, 4], 2]
      - [[28, 28], 1]
