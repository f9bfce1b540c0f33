"""Every objective against scikit-learn, and its row terms against finite differences."""

import numpy as np
import pytest
from sklearn import metrics

from daug_cli.cli import arguments
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.metrics import ErrorRate
from daug_cli.evaluation.objectives import (
    METRIC_NAMES,
    find_positive_class,
    list_classification_objectives,
    list_regression_objectives,
)
from daug_cli.evaluation.scorer_metric import ScorerMetric

ROW_COUNT = 200


def make_predictions(class_count, seed=0):
    """Return labels, informative probabilities with ties, and row weights."""
    rng = np.random.default_rng(seed)
    y = np.minimum(rng.geometric(0.6, ROW_COUNT) - 1, class_count - 1)
    scores = rng.integers(1, 8, (ROW_COUNT, class_count)) + 3 * np.eye(class_count)[y]
    weights = rng.uniform(0.5, 2, ROW_COUNT)
    return y, scores / scores.sum(1, keepdims=True), weights / weights.sum()


def compute_expected_score(name, y, probabilities, weights, positive_class):
    is_binary = probabilities.shape[1] == 2
    one_hot = np.eye(probabilities.shape[1])[y]
    columns = positive_class if is_binary else slice(None)
    if name == "f1":
        options = {"pos_label": positive_class} if is_binary else {"average": "macro"}
        return metrics.f1_score(y, probabilities.argmax(1), sample_weight=weights, **options)
    if name in ("roc_auc", "average_precision"):
        function = metrics.roc_auc_score if name == "roc_auc" else metrics.average_precision_score
        return function(one_hot[:, columns], probabilities[:, columns], sample_weight=weights)
    if name == "accuracy":
        return metrics.accuracy_score(y, probabilities.argmax(1), sample_weight=weights)
    function = metrics.brier_score_loss if name == "brier" else metrics.log_loss
    return function(y, probabilities, sample_weight=weights)


@pytest.mark.parametrize(("class_count", "positive_class"), [(2, 0), (2, 1), (4, 0)])
@pytest.mark.parametrize("name", ["accuracy", "f1", "roc_auc", "average_precision", "brier", "log_loss"])
def test_score_and_influences_equal_scikit_learn(name, class_count, positive_class):
    (objective,) = (item for item in list_classification_objectives(class_count, positive_class) if item.name == name)
    y, probabilities, weights = make_predictions(class_count)
    (terms,) = objective.metric.compute_row_terms(y, probabilities[None], weights, np.arange(ROW_COUNT))
    expected = compute_expected_score(name, y, probabilities, weights, positive_class)
    assert objective.convert_to_score(terms @ weights) == pytest.approx(expected, rel=1e-6)

    new_weights = weights * np.random.default_rng(1).uniform(0.999, 1.001, ROW_COUNT)
    new_weights /= new_weights.sum()
    expected_change = compute_expected_score(name, y, probabilities, new_weights, positive_class) - expected
    change = objective.convert_to_score(terms @ new_weights) - objective.convert_to_score(terms @ weights)
    assert change == pytest.approx(expected_change, rel=0.02)


def test_regression_scores_are_in_the_units_of_the_target():
    y, predictions = np.random.default_rng(0).normal(size=(2, 50, 2))
    weights = np.full(50, 1 / 50)
    scores = [
        objective.convert_to_score(objective.metric.compute_score(y, predictions, weights))
        for objective in list_regression_objectives(target_scale=7)
    ]
    expected = [
        function(7 * y, 7 * predictions) for function in (metrics.mean_squared_error, metrics.mean_absolute_error)
    ]
    assert scores == pytest.approx(expected, rel=1e-6)


def test_appended_class_overrides_the_highest_score():
    predictions = np.array([[0.9, 0.1, 1], [0.9, 0.1, 0]])
    assert ErrorRate(2).compute_row_losses(np.array([1, 1]), predictions).tolist() == [0, 1]


def test_scorer_has_the_value_and_the_variance_of_the_built_in_metric():
    (objective,) = (item for item in list_classification_objectives(2, 1) if item.name == "roc_auc")
    weights = np.full(ROW_COUNT, 1 / ROW_COUNT)
    variance_ratios = []
    for seed in range(5):
        y, probabilities, _ = make_predictions(2, seed)
        metric = ScorerMetric(metrics.get_scorer("roc_auc"), y, np.array(["no", "yes"]), None)
        (terms,) = metric.compute_row_terms(y, probabilities[None], weights, np.arange(ROW_COUNT))
        (expected,) = objective.metric.compute_row_terms(y, probabilities[None], weights, np.arange(ROW_COUNT))
        assert terms.mean() == pytest.approx(expected.mean())
        variance_ratios.append(terms.var() / expected.var())
    assert np.mean(variance_ratios) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(("y", "label", "expected"), [([0, 1, 1], None, 0), ([0, 0, 1], None, 1), ([0, 0, 1], "a", 0)])
def test_positive_class_is_the_rarer_unless_named(y, label, expected):
    assert find_positive_class(Samples(np.zeros((3, 1)), np.array(y), "table", ("a", "b")), label) == expected


def test_unknown_positive_class_is_refused():
    with pytest.raises(DaugError, match="choose 'a' or 'b'"):
        find_positive_class(Samples(np.zeros((2, 1)), np.arange(2), "table", ("a", "b")), "c")


def test_command_offers_every_metric():
    names = [objective.name for objective in [*list_classification_objectives(2, 1), *list_regression_objectives(1)]]
    assert tuple(names) == METRIC_NAMES
    assert arguments.METRIC_NAMES == METRIC_NAMES
