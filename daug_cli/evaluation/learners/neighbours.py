"""Weighted k nearest neighbours, for every k from one search."""

from collections.abc import Sequence

import numpy as np

from daug_cli.core.parallel import split_into_batches
from daug_cli.evaluation.learners.base import Hyperparameters, Learner, Problem, list_geometric_counts

GRID_RATIO = 1.45
BATCH_ENTRY_COUNT = 1 << 21
TIE_BREAK_STEP = 1e-9  # by which each neighbour's weight is below the previous one's, so that the nearer wins a tie


class NeighboursLearner(Learner):
    """The weighted mean target of the nearest training rows."""

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return neighbour counts for `x`, (rows, features), in proportion to 1 + `copy_count`."""
        max_original_count = min(len(x) * 3 // 4, 8 * round(len(x) ** 0.5))
        counts = list_geometric_counts((1 + copy_count) * max_original_count, GRID_RATIO)
        return [{"neighbors": count} for count in counts]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return the predicted targets, (grid points, test rows, outputs)."""
        counts = np.minimum([int(point["neighbors"]) for point in grid], len(problem.x))
        max_count = counts.max()
        squared_norms = np.vecdot(problem.x, problem.x)
        tie_factors = 1 - TIE_BREAK_STEP * np.arange(max_count)
        batch_predictions = []
        for batch in split_into_batches(len(problem.test_x), BATCH_ENTRY_COUNT // len(problem.x)):
            distances = squared_norms - 2 * problem.test_x[batch] @ problem.x.T  # squared, less a constant for each row
            neighbours = distances.argpartition(max_count - 1)[:, :max_count]
            nearest_first = np.take_along_axis(distances, neighbours, 1).argsort()
            neighbours = np.take_along_axis(neighbours, nearest_first, 1)
            weights = problem.weights[neighbours] * tie_factors
            target_sums = (weights[..., None] * problem.targets[neighbours]).cumsum(1)
            batch_predictions.append(target_sums[:, counts - 1] / weights.cumsum(1)[:, counts - 1, None])
        return np.concatenate(batch_predictions).swapaxes(0, 1)
