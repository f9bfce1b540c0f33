# The deterministic equivalent with a leverage for each stratum of rows: accurate on real data, and fast
equivalent_stratified:
  _target_: daug_cli.ridge.estimators.EquivalentStratified
  strata: 8
