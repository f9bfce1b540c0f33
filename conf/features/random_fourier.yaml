# Random features of the Gaussian kernel
_target_: daug_cli.features.maps.RandomFourier
width: 300
bandwidth: 1.0 # in units of the inputs' root mean square norm
