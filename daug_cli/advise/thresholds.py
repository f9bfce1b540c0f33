"""Moving the decision threshold of a classifier with two classes, as more points of its grid."""

from collections.abc import Sequence

import numpy as np

from daug_cli.evaluation.learners.base import Hyperparameters

# On the positive class's probability. A tie selects the earliest.
THRESHOLDS = (0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.6, 0.7, 0.8, 0.9)


def add_thresholds(grid: Sequence[Hyperparameters]) -> list[Hyperparameters]:
    """Return each point of `grid` at each of `THRESHOLDS`."""
    return [{**point, "threshold": threshold} for point in grid for threshold in THRESHOLDS]


def apply_thresholds(predictions: np.ndarray, positive_class: int) -> np.ndarray:
    """Return the scores and the class, (grid points · thresholds, rows, 3), from (grid points, rows, outputs)."""
    scores = predictions[..., :2].repeat(len(THRESHOLDS), axis=0)
    thresholds = np.tile(THRESHOLDS, len(predictions))[:, None]
    classes = np.where(scores[..., positive_class] >= thresholds, positive_class, 1 - positive_class)
    return np.concatenate([scores, classes[..., None]], axis=2)
