# A frozen pretrained encoder of images or audio, from timm or transformers
_target_: daug_cli.features.pretrained.PretrainedFeatures
backbone: null # a Hugging Face name, a directory, or random; null is timm/resnet18.a1_in1k or openai/whisper-tiny
size: null # the side to resize images to; null is the backbone's own
