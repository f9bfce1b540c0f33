"""Random moves that preserve the covariance of the training rows.

A move's destination is m + Σ (z_j - m) / √J, where z_1 ... z_J are drawn from the rows nearest to the anchor and m is
the mean of those rows. It has their mean and covariance and lies in their affine span, so linear relations still hold.
"""

import numpy as np

from daug_cli.core.parallel import split_into_batches
from daug_cli.data.dataset import Samples

MAX_LANDMARK_COUNT = 500
BATCH_ENTRY_COUNT = 1 << 20

# These were tuned on the development sets of `make advice-study`.
COMBINED_ROW_COUNT = 3  # J
CLASSIFICATION_NEIGHBOUR_FRACTION = 0.7  # of the landmarks, as is the next
REGRESSION_NEIGHBOUR_FRACTION = 0.2
MIN_NEIGHBOUR_COUNT = 5
MAX_NEIGHBOUR_COUNT = 60
BACKWARD_FRACTION = 0.15  # of the reach; a class that surrounds its neighbours can only move away from them


def _find_nearest_landmarks(train: Samples, landmarks: np.ndarray) -> np.ndarray:
    """Return the indices, (rows, neighbours), of the `landmarks`, (landmarks, *sample shape), nearest to each row.

    They are unordered. `find_nearest_points` would sort them, with one pass over the distances for each neighbour.
    """
    fraction = CLASSIFICATION_NEIGHBOUR_FRACTION if train.classes else REGRESSION_NEIGHBOUR_FRACTION
    requested_count = max(MIN_NEIGHBOUR_COUNT, round(fraction * len(landmarks)))
    neighbour_count = min(requested_count, MAX_NEIGHBOUR_COUNT, len(landmarks))
    landmark_points = train.standardise_rows(landmarks)
    squared_norms = np.vecdot(landmark_points, landmark_points)
    neighbours = np.empty((len(train), neighbour_count), np.int16)
    for batch in split_into_batches(len(train), BATCH_ENTRY_COUNT // max(landmark_points.shape)):
        points = train.standardise_rows(train.take(batch).values())
        squared_distances = squared_norms - 2 * points @ landmark_points.T  # up to a constant for each point
        neighbours[batch] = squared_distances.argpartition(neighbour_count - 1)[:, :neighbour_count]
    return neighbours


class MoveSampler:
    """Random moves for the rows of `train`, whose neighbours are among a random subset of them, the landmarks.

    In a destination, an entry that is not `is_free`, (rows, inputs), such as a point mass, counts as the mean of its
    column's free entries. The sampler keeps no reference to `train`.
    """

    def __init__(self, train: Samples, is_free: np.ndarray | None) -> None:
        landmark_indices = np.sort(np.random.default_rng(0).permutation(len(train))[:MAX_LANDMARK_COUNT])
        self._landmarks = train.take(landmark_indices).values()
        self._neighbours = _find_nearest_landmarks(train, self._landmarks)
        if is_free is not None:
            free_means = np.sum(train.x, 0, where=is_free) / is_free.sum(0).clip(1)
            self._landmarks = np.where(is_free[landmark_indices], self._landmarks, free_means)

    def compute_local_means(self, anchors: np.ndarray) -> np.ndarray:
        """Return the mean of each anchor's neighbours, (anchors, *sample shape)."""
        distinct_anchors, inverse_indices = np.unique(anchors, return_inverse=True)
        weights = np.zeros((len(distinct_anchors), len(self._landmarks)))
        np.put_along_axis(weights, self._neighbours[distinct_anchors], 1 / self._neighbours.shape[1], axis=1)
        return np.tensordot(weights, self._landmarks, 1)[inverse_indices]

    def sample_moves(
        self, starts: np.ndarray, anchors: np.ndarray, local_means: np.ndarray, reach: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return `starts`, (rows, *sample shape), each moved up to the fraction `reach` towards a random destination.

        `local_means` is the result of `compute_local_means` for `anchors`, (rows,).
        """
        neighbour_positions = rng.integers(self._neighbours.shape[1], size=(COMBINED_ROW_COUNT, len(anchors)))
        landmark_indices = self._neighbours[anchors, neighbour_positions]
        offsets = self._landmarks[landmark_indices].sum(0) - COMBINED_ROW_COUNT * local_means
        destinations = local_means + offsets / COMBINED_ROW_COUNT**0.5
        fraction_shape = (len(starts),) + (1,) * (starts.ndim - 1)
        fractions = rng.uniform(-BACKWARD_FRACTION * reach, reach, fraction_shape)
        return starts + fractions * (destinations - starts)
