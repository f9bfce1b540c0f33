# The M5 convolutional network, for waveforms
_target_: daug_cli.classify.models.M5
