# CIFAR-10, 60,000 colour images (downloads 170 MB)
_target_: daug_cli.data.cifar.Cifar10
url: https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
path: null # an .npz file with a subset, to use instead; results are then labelled as a subset
preset: # the PNL paper's settings
  model: resnet18
  pnl: { shape: [2, 2, 2, 2, 2, 3, 2, 2, 2, 2, 2], order: 5, dim: 1410, decoder_order: 4, k: 7, floor: 3.92157e-8 }
