# A frozen network with Gaussian weights
_target_: daug_cli.features.maps.RandomMlp
widths: [300] # the last is p
activation: tanh # or relu
gain: 1.0 # standard deviation before each activation
