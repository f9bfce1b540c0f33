"""Each metric, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, brier_score_loss, mean_squared_error

from daug_cli.data.dataset import Samples
from daug_cli.evaluation.metrics import (
    MAX_BRIER_SCORE,
    BrierScore,
    ErrorRate,
    ScoreDistance,
    SquaredError,
    compute_accuracy_terms,
)

ROW_COUNT = 60
GRID_SIZE = 4


def make_classification(class_count):
    """Return imbalanced labels, (rows,), and class probabilities, (grid points, rows, classes)."""
    rng = np.random.default_rng(0)
    class_frequencies = 2.0 ** np.arange(class_count)
    y = rng.choice(class_count, ROW_COUNT, p=class_frequencies / class_frequencies.sum())
    return y, rng.dirichlet(np.ones(class_count), (GRID_SIZE, ROW_COUNT))


@pytest.fixture
def row_weights():
    return np.random.default_rng(1).dirichlet(np.ones(ROW_COUNT))


@pytest.mark.parametrize("class_count", [2, 3])
def test_error_rate_complements_weighted_accuracy(class_count, row_weights):
    y, probabilities = make_classification(class_count)
    expected = [1 - accuracy_score(y, predicted, sample_weight=row_weights) for predicted in probabilities.argmax(-1)]
    assert ErrorRate(class_count).compute_score(y, probabilities, row_weights) == pytest.approx(expected)


def test_error_rate_under_class_weights_complements_balanced_accuracy():
    y, probabilities = make_classification(3)
    class_weights = Samples(np.zeros((ROW_COUNT, 1)), y, "table", ("a", "b", "c")).class_weights
    expected = [1 - balanced_accuracy_score(y, predicted) for predicted in probabilities.argmax(-1)]
    assert ErrorRate(3).compute_score(y, probabilities, class_weights) == pytest.approx(expected)


@pytest.mark.parametrize("class_count", [2, 3])
def test_brier_score_equals_scikit_learn(class_count, row_weights):
    y, probabilities = make_classification(class_count)
    expected = [brier_score_loss(y, values, sample_weight=row_weights) for values in probabilities]
    assert BrierScore(class_count).compute_score(y, probabilities, row_weights) == pytest.approx(expected)


def test_brier_score_of_unbounded_scores_is_clipped():
    losses = ScoreDistance(2).compute_row_losses(np.array([0, 0]), np.array([[-4.0, 5.0], [1.5, -0.5]]))
    assert losses.tolist() == [MAX_BRIER_SCORE, 0.5]


@pytest.mark.parametrize("output_count", [1, 3])
def test_squared_error_equals_scikit_learn(output_count, row_weights):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(ROW_COUNT, output_count))
    predictions = rng.normal(size=(GRID_SIZE, ROW_COUNT, output_count))
    expected = [mean_squared_error(y, values, sample_weight=row_weights) for values in predictions]
    assert SquaredError().compute_score(y, predictions, row_weights) == pytest.approx(expected)


def test_accuracy_terms_average_to_scikit_learn_accuracies():
    y, probabilities = make_classification(3)
    predicted = probabilities[0].argmax(-1)

    accuracy_terms, balanced_terms = compute_accuracy_terms(y, probabilities[0])

    assert accuracy_terms.mean() == pytest.approx(accuracy_score(y, predicted))
    assert balanced_terms.mean() == pytest.approx(balanced_accuracy_score(y, predicted))
