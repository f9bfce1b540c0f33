"""`daug run estimator=classifier` with a feature map. tests/classify/test_fitting.py checks its use of test rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles, make_moons

from daug_cli.catalog import list_options

TABLE_OVERRIDES = "dataset=file dataset.path=in.csv dataset.target=label estimator=classifier"
LINEAR_HEAD_OVERRIDES = "model=mlp model.hidden=[] estimator.classifier.repeats=2"


def write_table(x, y):
    pd.DataFrame(x).add_prefix("x").assign(label=np.where(y, "positive", "negative")).to_csv("in.csv", index=False)


@pytest.mark.parametrize(
    ("features", "min_accuracy", "max_accuracy"),
    [("identity", 0, 0.7), ("random_fourier", 0.95, 1), ("random_mlp features.activation=relu", 0.95, 1)],
)
def test_linear_head_separates_circles_only_with_a_feature_map(run_experiment, features, min_accuracy, max_accuracy):
    write_table(*make_circles(300, factor=0.4, noise=0.06, random_state=0))
    table = run_experiment(
        f"{TABLE_OVERRIDES} {LINEAR_HEAD_OVERRIDES} augment=none features={features} estimator.classifier.epochs=5"
    )
    assert table.accuracy.min() >= min_accuracy
    assert table.accuracy.max() <= max_accuracy


def test_default_random_mlp_separates_moons_better_than_raw_inputs(run_experiment):
    write_table(*make_moons(300, noise=0.05, random_state=0))
    overrides = f"{TABLE_OVERRIDES} {LINEAR_HEAD_OVERRIDES} augment=none estimator.classifier.epochs=10"
    assert run_experiment(f"{overrides} features=identity").accuracy.mean() < 0.92
    assert run_experiment(f"{overrides} features=random_mlp").accuracy.mean() > 0.97


@pytest.mark.parametrize("features", ["random_mlp", "random_fourier"])
def test_every_scheme_trains_on_features_of_a_table_with_missing_values(run_experiment, features):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    x = rng.normal(size=(120, 6)) + 3 * y[:, None]
    x[rng.random(x.shape) < 0.1] = np.nan
    write_table(x, y)
    schemes = [name for name in list_options("augment") if name not in ("policy", "trivial_augment")]  # not for tables
    table = run_experiment(
        f"{TABLE_OVERRIDES} features={features} augment=[{','.join(schemes)}] augment.autoencoder.epochs=2 "
        "estimator.classifier.epochs=3 estimator.classifier.repeats=2"
    )
    assert set(table.augment) == set(schemes)
    assert set(table.features) == {features}
    assert not table.diverged.any()
    assert table.accuracy.min() > 0.85


def test_resnet18_features_are_refused_for_a_table(run_failing_command):
    write_table(*make_moons(40, random_state=0))
    error = run_failing_command(f"run {TABLE_OVERRIDES} augment=none features=resnet18")
    assert "features=resnet18 needs images" in error
