"""Ridge and logistic regression, each with an unpenalised intercept and a grid of λ that is scaled to the inputs."""

from collections.abc import Sequence

import numpy as np

from daug_cli.evaluation.learners.base import BlockProblem, Hyperparameters, Learner, Problem
from daug_cli.numerics.logistic import predict_logistic_path
from daug_cli.numerics.ridge.leave_one_out import compute_block_errors
from daug_cli.numerics.ridge.solve import solve_gram_form, solve_shifted_systems

MIN_RELATIVE_EIGENVALUE = 1e-6


def _compute_nonzero_eigenvalues(x: np.ndarray) -> np.ndarray:
    """Return the eigenvalues of the covariance of `x`, (rows, features), in increasing order and without zeros."""
    centred = x - x.mean(0)
    gram = centred.T @ centred if len(x) > x.shape[1] else centred @ centred.T
    eigenvalues = np.linalg.eigvalsh(gram) / len(x)
    if eigenvalues[-1] <= 0:
        return np.ones(1)
    return eigenvalues[eigenvalues > MIN_RELATIVE_EIGENVALUE * eigenvalues[-1]]


def _get_ridges(grid: Sequence[Hyperparameters]) -> list[float]:
    return [point["ridge"] for point in grid]


class RidgeLearner(Learner):
    """Ridge regression, on one-hot targets for classes."""

    has_leave_one_out = True

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return λ far enough beyond the spectrum of `x`, (rows, features), that the ends are λ → ∞ and λ → 0."""
        log_smallest, log_largest = np.log10(_compute_nonzero_eigenvalues(x)[[0, -1]])
        exponents = np.arange(log_largest + 3 + extra_decades, log_smallest - 2.5 - extra_decades, -0.4)
        return [{"ridge": ridge} for ridge in 10**exponents]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return the predicted targets, (grid points, test rows, outputs)."""
        mean_x = problem.weights @ problem.x
        mean_target = problem.weights @ problem.targets
        root_weights = np.sqrt(problem.weights)[:, None]
        z = problem.x - mean_x
        z *= root_weights
        t = (problem.targets - mean_target) * root_weights
        row_count, feature_count = z.shape
        if row_count < feature_count:
            theta = solve_gram_form(z, t, np.zeros(feature_count), _get_ridges(grid))
        else:
            theta = solve_shifted_systems(z.T @ z, z.T @ t, _get_ridges(grid))
        predictions = (problem.test_x - mean_x) @ theta.reshape(feature_count, -1)
        return predictions.reshape(-1, *theta.shape[1:]).swapaxes(0, 1) + mean_target

    def predict_left_out(self, problem: BlockProblem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return predictions, (grid points, rows, outputs), of each original by the fit without its group."""
        groups = problem.groups
        weights = np.outer(problem.row_weights * len(problem.x), problem.block_weights)
        errors = compute_block_errors(problem.x, problem.targets, weights, groups, _get_ridges(grid), intercept=True)
        original_targets = problem.targets[:, 0]
        predictions = original_targets - errors
        if not problem.is_classification:
            return predictions
        # Leaving a row out gives its class the least weight. Unless the intercept is corrected, a large λ always errs.
        group_class_weights = np.zeros((groups.max() + 1, original_targets.shape[1]))
        np.add.at(group_class_weights, groups, problem.row_weights[:, None] * original_targets)
        class_weights = group_class_weights.sum(0)
        remaining_weights = class_weights - group_class_weights[groups]
        return predictions - remaining_weights / remaining_weights.sum(1, keepdims=True) + class_weights


class LogisticLearner(Learner):
    """Multinomial logistic regression."""

    requires_classes = True
    is_fast = False

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return λ from 10 to 1e-5 times the largest eigenvalue of the covariance of `x`, (rows, features)."""
        exponents = np.arange(1 + extra_decades, -5.1 - extra_decades, -0.75)
        return [{"ridge": ridge} for ridge in _compute_nonzero_eigenvalues(x)[-1] * 10**exponents]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return class probabilities, (grid points, test rows, classes)."""
        ridges = np.array(_get_ridges(grid))
        return predict_logistic_path(problem.x, problem.targets, problem.weights, problem.test_x, ridges)
