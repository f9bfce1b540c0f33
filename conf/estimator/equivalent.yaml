# Ridge risk from the deterministic equivalent
equivalent:
  _target_: daug_cli.ridge.estimators.Equivalent
