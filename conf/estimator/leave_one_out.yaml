# Ridge risk from the training rows alone, leaving out one row with its copies
leave_one_out:
  _target_: daug_cli.ridge.estimators.LeaveOneOut
  trials: 3
