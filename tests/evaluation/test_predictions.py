"""Stored out-of-fold predictions, against a scikit-learn loop over the same folds."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from daug_cli.advise.candidates import BASELINE
from daug_cli.advise.models import MODELS
from daug_cli.advise.search import Search
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.binary_metrics import RocAucLoss
from daug_cli.evaluation.metrics import SquaredError
from daug_cli.evaluation.predictions import OutOfFoldPredictions
from daug_cli.evaluation.scoring import Scoring

FEATURE_COUNT = 4  # few enough that the classes overlap


def evaluate_baseline(scoring, model_name):
    search = Search(scoring, MODELS[model_name])
    (evaluation,) = search.evaluate_in_folds([[BASELINE]], search.build_folds())
    return evaluation


def predict_with_ridge(samples, split, ridge):
    """Return scikit-learn's class scores, (test rows, 2), with balanced class weights that sum to 1."""
    train_y = samples.y[split.train]
    weights = compute_sample_weight("balanced", train_y) / len(train_y)
    scaler = StandardScaler().fit(samples.x[split.train])
    model = Ridge(ridge).fit(scaler.transform(samples.x[split.train]), np.eye(2)[train_y], weights)
    return model.predict(scaler.transform(samples.x[split.test]))


@pytest.mark.parametrize(("row_count", "repeat_count"), [(400, 1), (120, 3)])
def test_ridge_predictions_and_their_auc_equal_scikit_learn(row_count, repeat_count):
    x, y = load_breast_cancer(return_X_y=True)
    samples = Samples(x[:row_count, :FEATURE_COUNT], y[:row_count], "table", ("malignant", "benign"))
    scoring = Scoring(samples)
    splits = list(scoring.validator.iterate_splits(seed=0))

    evaluation = evaluate_baseline(scoring, "ridge")
    auc = 1 - evaluation.predictions.compute_scores(RocAucLoss(2, 1), scoring.y, scoring.row_weights)

    ridge = evaluation.hyperparameters["ridge"]
    expected_scores = np.concatenate([predict_with_ridge(samples, split, ridge) for split in splits])
    expected_rows = np.concatenate([split.test for split in splits])
    assert len(expected_rows) == repeat_count * row_count
    np.testing.assert_array_equal(np.concatenate(evaluation.predictions.fold_rows), expected_rows)
    (scores,) = np.concatenate(evaluation.predictions.fold_predictions, axis=1)
    np.testing.assert_allclose(scores, expected_scores, atol=1e-8)
    expected_auc = roc_auc_score(y[expected_rows], expected_scores[:, 1])
    assert expected_auc < 0.99
    assert auc == pytest.approx([expected_auc])


def test_neighbour_predictions_equal_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 3)) * [1, 10, 100]
    y = x[:, :1] + rng.normal(size=(80, 1))
    scoring = Scoring(Samples(x, y, "table"))

    evaluation = evaluate_baseline(scoring, "knn")

    model = make_pipeline(StandardScaler(), KNeighborsRegressor(evaluation.hyperparameters["neighbors"]))
    scaled_y = StandardScaler().fit_transform(y)
    splits = scoring.validator.iterate_splits(seed=0)
    for split, (predictions,) in zip(splits, evaluation.predictions.fold_predictions, strict=True):
        expected = model.fit(x[split.train], scaled_y[split.train]).predict(x[split.test])
        np.testing.assert_allclose(predictions, expected, atol=1e-7)


def test_row_weight_is_divided_among_its_predictions():
    # Row 0 is predicted twice, row 1 once, and row 2 never.
    fold_predictions = [np.array([[[1.0], [2.0]]]), np.array([[[3.0]]])]
    predictions = OutOfFoldPredictions([np.array([0, 1]), np.array([0])], fold_predictions)
    y = np.zeros((3, 1))

    assert predictions.compute_row_terms(SquaredError(), y, np.ones(3), np.arange(3)).tolist() == [[5, 4, 0]]
    assert predictions.compute_scores(SquaredError(), y, np.array([0.25, 0.75, 0])) == pytest.approx([4.25])
