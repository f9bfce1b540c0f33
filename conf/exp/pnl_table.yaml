# @package _global_
# PNL paper, the table: six methods, and our default PNL, on six data sets
defaults:
  - override /dataset: sonar
  - override /augment: [none, standard, pnl_paper, autoencoder, mixup, manifold_mixup, pnl]
  - override /estimator: classifier

plot:
  kind: pnl_table
parts:
  mnist: [dataset=mnist]
  cifar10: [dataset=cifar10]
  speech_commands: [dataset=speech_commands]
  sonar: [dataset=sonar]
  bankruptcy: [dataset=bankruptcy]
  wine_quality: [dataset=wine_quality]
