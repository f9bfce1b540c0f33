# Predict an image's central patch from its other pixels
_target_: daug_cli.data.tasks.Inpainting
patch: null # the side length in pixels; null is 5 for a 28-pixel image, and scales with the image
