"""Nearest-neighbour search, in batches that fit in the CPU cache. The lower index wins a tie."""

import numpy as np

from daug_cli.core.parallel import split_into_batches

CACHE_ENTRY_COUNT = 1 << 17
# With many keys, a batch still has a query for each dimension up to this size, so that reading the keys is amortised.
AMORTISED_BATCH_SIZE = 256


def find_best_matches(queries: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """Return the indices, (queries, count), of the keys with the greatest dot products, in descending order.

    `queries` is (queries, d) and `keys` is (keys, d).
    """
    matches = np.empty((len(queries), count), int)
    batch_size = max(CACHE_ENTRY_COUNT // len(keys), min(keys.shape[1], AMORTISED_BATCH_SIZE))
    for batch in split_into_batches(len(queries), batch_size):
        scores = queries[batch] @ keys.T
        row_indices = np.arange(len(scores))
        for rank in range(count):  # for the usual counts, twice as fast as `topk` or `argpartition`
            best_keys = scores.argmax(1)
            matches[batch, rank] = best_keys
            scores[row_indices, best_keys] = -np.inf
    return matches


def find_nearest_points(queries: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """Return the indices, (queries, count), of the `points`, (points, d), nearest to each of `queries`, (queries, d).

    The least Euclidean distance |q - p| is the greatest q·p - |p|²/2, which is a dot product in d + 1 dimensions.
    """
    extended_queries = np.column_stack([queries, np.ones(len(queries), queries.dtype)])
    keys = np.column_stack([points, -np.vecdot(points, points) / 2])
    return find_best_matches(extended_queries, keys, count)


def remove_self_matches(neighbours: np.ndarray, query_indices: np.ndarray) -> np.ndarray:
    """Return `neighbours`, (rows, k), without each row's own index in `query_indices`, (rows,), as (rows, k - 1).

    If ties left a row out of its neighbours, the farthest one is removed. If k is 1, nothing is removed.
    """
    is_self = neighbours == query_indices[:, None]
    self_last = np.take_along_axis(neighbours, is_self.argsort(stable=True), 1)
    return self_last[:, : max(1, neighbours.shape[1] - 1)]


def find_nearest_others(points: np.ndarray, count: int) -> np.ndarray:
    """Return the indices, (points, at most `count`), of the nearest other points to each of `points`, (points, d)."""
    queries = points.astype(np.float64, copy=False)
    nearest = find_nearest_points(queries, points, min(count + 1, len(points)))
    return remove_self_matches(nearest, np.arange(len(points)))
