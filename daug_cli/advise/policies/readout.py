"""The ridge readout of frozen features, with exact leave-one-out and a softmax temperature."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from daug_cli.data.dataset import Samples
from daug_cli.evaluation.learners.base import BlockProblem, Hyperparameters, Problem
from daug_cli.evaluation.learners.linear import RidgeLearner
from daug_cli.numerics.ridge.solve import compute_block_weights

ALPHA = 0.5  # the total weight of a row's copies
RELATIVE_RIDGES = np.logspace(0, -5, 11)  # times the total variance of the originals' features
LOG_TEMPERATURE_BOUNDS = (-3, 5)  # relative to the deviation of the scores
MIN_VARIANCE = 1e-12


def _fit_temperature(scores: np.ndarray, y: np.ndarray, row_weights: np.ndarray) -> float:
    """Return the divisor of `scores`, (rows, classes), that minimises the cross-entropy of their softmax."""
    deviation = np.sqrt(max(scores.var(), MIN_VARIANCE))

    def compute_loss(log_temperature: float) -> float:
        log_probabilities = log_softmax(scores / (deviation * np.exp(log_temperature)), axis=1)
        return -log_probabilities[np.arange(len(y)), y] @ row_weights

    result = minimize_scalar(compute_loss, bounds=LOG_TEMPERATURE_BOUNDS, options={"xatol": 0.01})
    return float(deviation * np.exp(result.x))


@dataclass(frozen=True, eq=False)
class Readout:
    """The labels of `samples`, the `groups` that are left out together, and `row_weights` that sum to 1, each (rows,).

    In each method `blocks` is (rows, 1 + copies, p), with the original first.
    """

    samples: Samples
    groups: np.ndarray
    row_weights: np.ndarray

    def _build_block_problem(self, blocks: np.ndarray) -> BlockProblem:
        copy_count = blocks.shape[1] - 1
        targets = self.samples.targets()[:, None].repeat(1 + copy_count, 1)
        block_weights = compute_block_weights(ALPHA if copy_count else 0, copy_count)
        return BlockProblem(blocks, targets, self.row_weights, block_weights, self.groups, is_classification=True)

    def predict_left_out(self, blocks: np.ndarray) -> tuple[list[Hyperparameters], np.ndarray]:
        """Return the grid, and each original's log probabilities without its group, (grid points, rows, classes)."""
        ridges = RELATIVE_RIDGES * max(blocks[:, 0].var(0).sum(), MIN_VARIANCE)
        scores = RidgeLearner().predict_left_out(
            self._build_block_problem(blocks), [{"ridge": ridge} for ridge in ridges]
        )
        temperatures = np.array([_fit_temperature(values, self.samples.y, self.row_weights) for values in scores])
        grid: list[Hyperparameters] = [
            {"ridge": ridge, "temperature": temperature}
            for ridge, temperature in zip(ridges, temperatures, strict=True)
        ]
        return grid, log_softmax(scores / temperatures[:, None, None], axis=2)

    def compute_left_out_losses(self, blocks: np.ndarray) -> np.ndarray:
        """Return each original's cross-entropy, (rows,), at the best λ and temperature."""
        _, log_probabilities = self.predict_left_out(blocks)
        losses = -log_probabilities[:, np.arange(len(blocks)), self.samples.y]
        return losses[(losses @ self.row_weights).argmin()]

    def predict_probabilities(self, blocks: np.ndarray, point: Hyperparameters, test_x: np.ndarray) -> np.ndarray:
        """Return the class probabilities, (test rows, classes), of `test_x`, (test rows, p), after fitting all rows."""
        block_problem = self._build_block_problem(blocks)
        weights = np.outer(self.row_weights, block_problem.block_weights).ravel()
        x = blocks.reshape(len(weights), -1)
        targets = block_problem.targets.reshape(len(weights), -1)
        (scores,) = RidgeLearner().predict_path(Problem(x, targets, weights, test_x, True, len(blocks), None), [point])
        return np.exp(log_softmax(scores / point["temperature"], axis=1))
