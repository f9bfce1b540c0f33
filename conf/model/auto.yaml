# The data set's preset, else resnet18 for images, m5 for audio and mlp for the rest; mlp on a feature map
_target_: daug_cli.classify.models.Auto
prefer: ${oc.select:dataset.preset.model,null}
hidden: ${oc.select:dataset.preset.hidden,[64,64]} # if the choice is mlp
