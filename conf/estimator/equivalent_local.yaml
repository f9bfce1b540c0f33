# The deterministic equivalent with per-sample leverage: more accurate on real data, and slower
equivalent_local:
  _target_: daug_cli.ridge.estimators.EquivalentLocal
