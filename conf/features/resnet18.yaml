# A frozen ResNet-18, with random or given weights
_target_: daug_cli.features.resnet.Resnet18Features
weights: null # a .safetensors file with torchvision's parameter names
size: null # resize images to this side length first; published weights expect 224
