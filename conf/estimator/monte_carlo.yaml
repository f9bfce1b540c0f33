# Ridge risk by simulation
monte_carlo:
  _target_: daug_cli.ridge.estimators.MonteCarlo
  trials: ${budget.trials}
