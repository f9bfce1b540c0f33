"""The ridge estimators with schemes that draw whole rows."""

import pytest


def test_pnl_lowers_risk_at_interpolation_threshold(run_experiment):
    table = run_experiment(
        "dataset=digits augment=[none,pnl] estimator=monte_carlo budget.trials=3 grid.aspect_ratio=[1] grid.copies=[2]"
    )
    baseline_risk, pnl_risk = table.risk
    assert pnl_risk < baseline_risk  # the copies regularise the peak at n = p


def test_duplicates_leave_ridge_estimates_unchanged(run_experiment):
    table = run_experiment(
        "dataset=digits augment=[none,duplicate] estimator=[equivalent,monte_carlo,leave_one_out] grid.ridge=[0.1]"
    )
    baseline_risks = table.risk[table.augment == "none"].to_numpy()
    duplicate_risks = table.risk[table.augment == "duplicate"].to_numpy()
    assert table.estimator.nunique() == 3
    assert duplicate_risks == pytest.approx(baseline_risks, rel=1e-4)
