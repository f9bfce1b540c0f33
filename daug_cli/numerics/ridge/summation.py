"""Sums over batches, added in order so that rounding does not depend on the number of threads."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from daug_cli.core.parallel import map_in_threads


def sum_componentwise(terms: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Return the sum of each component over `terms`, which are tuples of arrays with matching shapes."""
    sums: list[np.ndarray] = []
    for term in terms:
        if sums:
            sums = [partial_sum + component for partial_sum, component in zip(sums, term, strict=True)]
        else:
            sums = list(term)
    return sums


def average_over_batches[Batch](
    compute_sums: Callable[[Batch], Sequence[np.ndarray]], batches: Sequence[Batch], row_count: int
) -> list[np.ndarray]:
    """Return the mean over `row_count` rows of each array that `compute_sums` sums over one batch's rows."""
    sums = sum_componentwise(map_in_threads(compute_sums, batches))
    return [component / row_count for component in sums]
