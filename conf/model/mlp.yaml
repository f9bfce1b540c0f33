# A ReLU network
_target_: daug_cli.classify.models.Mlp
hidden: ${oc.select:dataset.preset.hidden,[64,64]}
