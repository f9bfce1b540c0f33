# Move a row at random; a kernel surrogate checks its class or predicts its target
guided:
  _target_: daug_cli.augment.guided.Guided
  amount: 0.2
  allot: proportional
  reach: 0.5 # the longest move, as a fraction of the distance to its destination
