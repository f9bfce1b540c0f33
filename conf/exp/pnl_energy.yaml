# @package _global_
# PNL paper: interaction energy of synthetic matrices
defaults:
  - override /augment: []
  - override /estimator: []

estimator:
  pnl_energy:
    _target_: daug_cli.paper_figures.energy.Energy
    strengths: [0, 0.25, 0.5, 0.75, 1]
    steps: 5 # of the interpolation
