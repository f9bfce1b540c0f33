# ResNet-18 for small images, trained from scratch
_target_: daug_cli.classify.models.Resnet18
