"""Random parameters and random subsets of a batch.

For more than one row, no shape depends on a random value, so a GPU never synchronises with the host.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Generator, Tensor

BatchTransform = Callable[[Tensor], Tensor]


def sample_uniform(batch: Tensor, low: float, high: float, rng: Generator | None) -> Tensor:
    """Return one uniform value between `low` and `high` for each row of `batch`, (rows,)."""
    return low + (high - low) * torch.rand(len(batch), generator=rng, device=batch.device)


def sample_symmetric(batch: Tensor, limit: float, rng: Generator | None) -> Tensor:
    """Return one uniform value between `-limit` and `limit` for each row of `batch`, (rows,)."""
    return sample_uniform(batch, -limit, limit, rng)


def transform_random_rows(
    batch: Tensor, probability: float, transform: BatchTransform, rng: Generator | None
) -> Tensor:
    """Return `batch` with `transform` applied to each row with `probability`. It may overwrite `batch`.

    The number of transformed rows is the expected one, rounded at random, so the time is proportional to `probability`.
    """
    if probability in (0, 1) or len(batch) == 1:
        is_applied = probability == 1 or (probability > 0 and sample_uniform(batch, 0, 1, rng).item() < probability)
        return transform(batch) if is_applied else batch
    expected_count = probability * len(batch)
    rows = sample_uniform(batch, 0, 1, rng).argsort()[: math.ceil(expected_count)]
    selected = batch.index_select(0, rows)
    transformed = transform(selected)
    keeps_last_row = sample_uniform(batch[:1], 0, 1, rng) < len(rows) - expected_count
    transformed[-1] = torch.where(keeps_last_row, selected[-1], transformed[-1])
    return batch.index_copy_(0, rows, transformed)


def apply_random_transform(batch: Tensor, transforms: Sequence[BatchTransform], rng: Generator | None) -> Tensor:
    """Return each row of `batch` under one of `transforms`, chosen uniformly."""
    if len(batch) == 1:
        return transforms[int(sample_uniform(batch, 0, len(transforms), rng).item()) % len(transforms)](batch)
    slot_count = math.ceil(len(batch) / len(transforms)) * len(transforms)
    slots = torch.rand(slot_count, generator=rng, device=batch.device).argsort()
    parts = batch.index_select(0, slots % len(batch)).chunk(len(transforms))  # the slots past the batch are discarded
    transformed = torch.cat([transform(part) for transform, part in zip(transforms, parts, strict=True)])
    return transformed.index_select(0, slots.argsort()[: len(batch)])
