# Fine-tune a pretrained encoder of images or audio, with AdamW
_target_: daug_cli.classify.models.Pretrained
backbone: null # as in features=pretrained
size: null
