# The inputs, unchanged
_target_: daug_cli.features.maps.Identity
