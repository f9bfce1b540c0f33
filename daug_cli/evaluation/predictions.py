"""Stored predictions of held-out rows, from which any metric can be computed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.evaluation.metrics import Metric


@dataclass(frozen=True, eq=False)
class OutOfFoldPredictions:
    """Each fold's predictions of the rows that it held out. Repeated folds predict a row more than once.

    In every method `y`, `row_weights` and `groups` are for all the rows, whether or not a fold held them out.
    """

    fold_rows: Sequence[np.ndarray]  # each (held-out rows,)
    fold_predictions: Sequence[np.ndarray]  # each (grid points, held-out rows, outputs)

    def take_grid_point(self, grid_index: int) -> OutOfFoldPredictions:
        """Return a copy of the predictions at one grid point, with a grid axis of length 1."""
        return OutOfFoldPredictions(self.fold_rows, [values[[grid_index]] for values in self.fold_predictions])

    def _count_predictions(self, row_count: int) -> np.ndarray:
        return np.bincount(np.concatenate(self.fold_rows), minlength=row_count)

    def _pool_folds(self, row_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return all predictions with their rows and weights. A row's weight is divided among its predictions."""
        rows = np.concatenate(self.fold_rows)
        weights = row_weights[rows] / self._count_predictions(len(row_weights))[rows]
        return np.concatenate(self.fold_predictions, axis=1), rows, weights / weights.sum()

    def compute_scores(self, metric: Metric, y: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        """Return `metric` at each grid point, (grid points,), over the pooled predictions of all folds."""
        predictions, rows, weights = self._pool_folds(row_weights)
        return metric.compute_score(y[rows], predictions, weights)

    def compute_row_terms(
        self, metric: Metric, y: np.ndarray, row_weights: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Return each row's mean term of `metric`, (grid points, rows) in float32, or 0 if no fold held it out."""
        if metric.is_mean:  # so the folds need not be copied
            fold_terms = [
                metric.compute_row_terms(y[rows], predictions, row_weights[rows], groups[rows])
                for rows, predictions in zip(self.fold_rows, self.fold_predictions, strict=True)
            ]
        else:
            predictions, rows, weights = self._pool_folds(row_weights)
            terms = metric.compute_row_terms(y[rows], predictions, weights, groups[rows])
            fold_terms = np.split(terms, np.cumsum(list(map(len, self.fold_rows)))[:-1], axis=1)
        term_sums = np.zeros((len(self.fold_predictions[0]), len(y)), np.float32)
        for rows, terms in zip(self.fold_rows, fold_terms, strict=True):
            term_sums[:, rows] += terms
        return term_sums / self._count_predictions(len(y)).clip(1).astype(np.float32)
