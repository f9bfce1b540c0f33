"""scikit-learn's histogram gradient boosting, at several numbers of trees from one fit of each tree size."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from daug_cli.evaluation.learners.base import Hyperparameters, Learner, Problem

LEAF_COUNTS = (4, 16)
ITERATION_COUNTS = (10, 25, 50, 100)
MAX_LEAF_SIZE = 20  # scikit-learn's default, which would allow no split on a few dozen rows
ROWS_PER_MIN_LEAF_SIZE = 15
MAX_BIN_COUNT = 255  # scikit-learn's


def _bin_features(problem: Problem) -> Problem:
    """Replace each feature that has more than `MAX_BIN_COUNT` values by its quantile bin.

    scikit-learn would bin it at weighted quantiles, which takes many times as long as growing the trees.
    """
    x = problem.x.copy()
    test_x = problem.test_x.copy()
    levels = np.linspace(0, 1, MAX_BIN_COUNT + 1)[1:-1]
    for column, values in enumerate(problem.x.T):
        if len(np.unique(values)) > MAX_BIN_COUNT:
            edges = np.quantile(values, levels, method="averaged_inverted_cdf")
            x[:, column] = np.searchsorted(edges, values)
            test_x[:, column] = np.searchsorted(edges, problem.test_x[:, column])
    return replace(problem, x=x, test_x=test_x)


def _predict_stages(problem: Problem, points: Sequence[Hyperparameters]) -> np.ndarray:
    """Return predictions, (points, test rows, outputs), at `points` that differ only in `max_iter`."""
    stage_indices = [int(point["max_iter"]) - 1 for point in points]
    parameters = {**points[0], "max_iter": max(stage_indices) + 1, "early_stopping": False, "random_state": 0}
    predictions = np.zeros((len(points), len(problem.test_x), problem.targets.shape[1]))
    if not problem.is_classification:
        for output, targets in enumerate(problem.targets.T):
            regressor = HistGradientBoostingRegressor(**parameters).fit(problem.x, targets, problem.sample_weight)
            stages = list(regressor.staged_predict(problem.test_x))
            predictions[..., output] = [stages[index] for index in stage_indices]
        return predictions
    y = problem.targets.argmax(1)
    if not np.ptp(y):
        return predictions + problem.targets[0]
    classifier = HistGradientBoostingClassifier(**parameters).fit(problem.x, y, problem.sample_weight)
    stages = list(classifier.staged_predict_proba(problem.test_x))
    predictions[..., classifier.classes_] = [stages[index] for index in stage_indices]
    return predictions


class BoostingLearner(Learner):
    """The grid has scikit-learn's parameter names. The learning rate is its default, and there is no early stopping."""

    is_fast = False
    holds_gil = True

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return each tree size at each number of trees, with a leaf size for the rows of `x`, (rows, features)."""
        leaf_size = (1 + copy_count) * int(np.clip(len(x) // ROWS_PER_MIN_LEAF_SIZE, 2, MAX_LEAF_SIZE))
        return [
            {"max_leaf_nodes": leaf_count, "min_samples_leaf": leaf_size, "max_iter": iteration_count}
            for leaf_count in LEAF_COUNTS
            for iteration_count in ITERATION_COUNTS
        ]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return the predicted targets, (grid points, test rows, outputs)."""
        if problem.sample_weight is not None:
            problem = _bin_features(problem)
        by_tree_size = groupby(grid, lambda point: point["max_leaf_nodes"])
        return np.concatenate([_predict_stages(problem, list(points)) for _, points in by_tree_size])
