"""In `daug run`, one seed gives one result for every scheme, and a scheme plugin is either used or refused."""

from pathlib import Path

import pytest

from daug_cli.catalog import list_options
from daug_cli.core.parallel import limit_library_threads

FITTED_SCHEMES = {"pnl", "pnl_paper", "guided", "smote", "mixup", "autoencoder"}
RIDGE_OVERRIDES = "grid.aspect_ratio=[1] grid.copies=[2] sampling.draws=2000 budget.trials=4"
CLASSIFIER_OVERRIDES = (
    "estimator=classifier estimator.classifier.epochs=2 estimator.classifier.repeats=2 estimator.classifier.rows=[100]"
)
PLUGIN_SOURCE = """
import torch


class Jitter:
    def __init__(self, **settings):
        vars(self).update(settings)
        self.size = sum(settings.values())

    def sample(self, x, y, rng):
        return x + self.size * torch.randn(x.shape, generator=rng), y


class OnlyFit:
    def fit(self, train, context):
        raise NotImplementedError
"""


def list_supported_schemes(estimator):
    schemes = set(list_options("augment"))
    if estimator != "classifier":
        schemes.remove("manifold_mixup")
    if estimator not in ("classifier", "monte_carlo"):
        schemes -= FITTED_SCHEMES
    return sorted(schemes)


@pytest.mark.parametrize("estimator", list_options("estimator"))
def test_repeated_run_gives_identical_results_for_every_scheme(run_experiment, estimator):
    schemes = list_supported_schemes(estimator)
    overrides = CLASSIFIER_OVERRIDES if estimator == "classifier" else f"estimator={estimator} {RIDGE_OVERRIDES}"
    if "autoencoder" in schemes:
        overrides += " augment.autoencoder.epochs=3"
    with limit_library_threads(4):
        tables = [run_experiment(f"dataset=digits augment=[{','.join(schemes)}] {overrides}") for _ in range(2)]
    contents = [(table.attrs["run_directory"] / "results.csv").read_bytes() for table in tables]
    assert set(tables[0].augment) == set(schemes)
    assert contents[0] == contents[1]


def test_mixture_slope_changes_the_risk(run_experiment):
    table = run_experiment(f"dataset=digits augment=mixture augment.mixture.slope=[0,5] {RIDGE_OVERRIDES}")
    assert len(table) == 4
    assert table.risk.nunique() == 4


@pytest.mark.parametrize("overrides", [CLASSIFIER_OVERRIDES, "estimator=monte_carlo"], ids=["classifier", "ridge"])
def test_plugin_with_only_a_fit_method_is_refused(run_failing_command, overrides):
    Path("plugins.py").write_text(PLUGIN_SOURCE)
    error = run_failing_command(f"run dataset=digits augment=none +augment.mine._target_=plugins.OnlyFit {overrides}")
    assert "augment=mine is not a scheme" in error
    assert "RowGenerator" in error


@pytest.mark.parametrize(
    ("parameter", "expected_column"),
    [
        ("variance", "scheme_variance"),
        ("hidden", "hidden"),
        ("transform", "transform"),
        ("accuracy", "scheme_accuracy"),
    ],
)
def test_plugin_parameter_may_have_any_name(run_experiment, parameter, expected_column):
    Path("plugins.py").write_text(PLUGIN_SOURCE)
    overrides = f"dataset=digits augment=[] +augment.mine._target_=plugins.Jitter +augment.mine.{parameter}=[0.1,2]"
    ridge_table = run_experiment(f"{overrides} estimator=monte_carlo {RIDGE_OVERRIDES}")
    assert list(ridge_table[expected_column]) == [0.1, 2]
    classifier_table = run_experiment(f"{overrides} {CLASSIFIER_OVERRIDES}")
    assert classifier_table.groupby(expected_column).accuracy.mean().nunique() == 2
