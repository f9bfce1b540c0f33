# Predict the labels
_target_: daug_cli.data.tasks.Task
