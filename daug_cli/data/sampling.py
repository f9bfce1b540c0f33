"""Selecting and grouping rows, on arrays of labels or inputs."""

import numpy as np

from daug_cli.core.parallel import split_into_batches

BATCH_ENTRY_COUNT = 1 << 18


def group_duplicates(x: np.ndarray) -> np.ndarray:
    """Return a group index, (rows,), for `x`, (rows, ...). Equal rows share one, numbered by first appearance."""
    group_indices: dict[bytes, int] = {}
    groups = []
    for batch in split_into_batches(len(x), BATCH_ENTRY_COUNT // max(1, x[:1].size)):
        rows = x[batch] + 0  # turns -0.0 into 0.0
        groups += [group_indices.setdefault(row.tobytes(), len(group_indices)) for row in rows]
    return np.array(groups)


def apportion_counts(weights: np.ndarray, total: int) -> np.ndarray:
    """Return integers of the shape of `weights`, (parts,), in their proportions and with the sum `total`.

    It is the largest remainder method.
    """
    quotas = weights * total / (weights.sum() or 1)
    counts = np.floor(quotas).astype(int)
    by_remainder = np.argsort(counts - quotas, kind="stable")
    counts[by_remainder[: total - counts.sum()]] += 1
    return counts


def subsample_stratified(labels: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return sorted indices, (size,), into `labels`, (rows,), in the proportions of the classes.

    Every class is included if `size` is at least the number of classes.
    """
    classes, class_sizes = np.unique(labels, return_counts=True)
    minimum_count = 1 if size >= len(classes) else 0
    counts = minimum_count + apportion_counts(class_sizes - minimum_count, size - minimum_count * len(classes))
    selected = [
        rng.permutation(np.flatnonzero(labels == label))[:count] for label, count in zip(classes, counts, strict=True)
    ]
    return np.sort(np.concatenate(selected))
