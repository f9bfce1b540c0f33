"""Composition and validation of the config of `daug run`."""

from pathlib import Path

import pytest

SMALL_RUN = "dataset.dim=10 dataset.rows=500 dataset.test_rows=100 grid.aspect_ratio=[0.5] budget.trials=3"


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ("+ridg=1", "did you mean grid.ridge"),
        ("ridg=1", "ridg is not a setting"),
        ("+grid.ridg=[1]", "did you mean grid.ridge"),
        ("+augment.masking.kep=0.5", "did you mean augment.masking.keep"),
        ("grid.ridge=[0]", "grid.ridge=0 should be greater than 0"),
        ("grid.ridge=[nan]", "finite"),
        ("grid.alpha=[0.5,1.5]", "grid.alpha=1.5"),
        ("grid.ridge=[]", "grid.ridge is empty"),
        ("grid.copies=[1.5]", "whole numbers"),
        ("grid.ridge=1,2", "key=[a,b]"),
        ("grid.ridge=[1", "cannot read"),
        ("augment.masking.keep=[]", "empty"),
        ("augment.masking.keep=1.2", "augment.masking.keep=1.2"),
        ("augment=nois", "choose from"),
        ("augment=[]", "no scheme"),
        ("estimator=[]", "no estimator"),
        ("exp=mnist_inpainting", "+exp="),
        ("+exp=nothing", "mnist_inpainting"),
        ("task=inpainting", "needs images"),
        ("+exp=synthetic_ridge augment=noise augment.salt_pepper.sigma=2", "not selected"),
        ("seed=abc", "seed=abc"),
        ("device=tpu", "device=tpu"),
        ("features._target_=nowhere.Map", "cannot load"),
        ("grid.aspect_ratio=[1e-6]", "every grid point is skipped"),
        ("features=random_fourier features.width=200000", "GB"),
    ],
)
def test_invalid_config_fails_without_output(run_failing_command, overrides, expected_message):
    assert expected_message in run_failing_command(f"run {overrides} out=output")
    assert not Path("output").exists()


def test_unselected_schemes_are_not_run(run_experiment):
    table = run_experiment(f"+exp=synthetic_bias_variance augment=noise {SMALL_RUN} features=identity")
    assert set(table.augment) == {"noise"}


def test_list_valued_setting_becomes_grid_axis(run_experiment):
    table = run_experiment(
        f"{SMALL_RUN} augment=mixture augment.mixture.first.keep=[0.3,0.9] estimator=equivalent", figures=True
    )
    assert list(table.first_keep) == [0.3, 0.9]
    assert table.risk.nunique() == 2


def test_explicit_override_takes_precedence_over_budget(run_experiment):
    table = run_experiment(f"{SMALL_RUN} budget=paper estimator.monte_carlo.trials=5")
    assert set(table.trials.dropna()) == {5}
