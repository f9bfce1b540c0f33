"""A `Draw` for schemes that compute each new sample from its anchor alone, on NumPy arrays or on tensors."""

from collections.abc import Callable
from functools import partial

import numpy as np
lazy import torch
lazy from torch import Generator, Tensor

from daug_cli.augment.generator import Context, Draw, NewRows
from daug_cli.core.parallel import split_into_batches
from daug_cli.core.progress import track_items
from daug_cli.data.dataset import Samples

BATCH_ENTRY_COUNT = 1 << 18

# From anchor samples to new inputs in original units, (rows, *sample shape), and their targets as in `Samples.y`.
type BatchTransform[Rng] = Callable[[Samples, Rng], tuple[np.ndarray, np.ndarray]]


def allows_array_draw(train: Samples, context: Context) -> bool:
    """Return whether a scheme may draw with NumPy. For a table, importing torch would dominate the run time."""
    return train.kind == "table" and not context.requires_torch_rng


def convert_to_tensor(array: np.ndarray, train: Samples) -> Tensor:
    """Return `array` as a tensor of the same shape: float64 if `train` is a table, and otherwise float32."""
    return torch.as_tensor(array, dtype=torch.float64 if train.kind == "table" else torch.float32)


def _draw_in_batches[Rng](
    train: Samples, transform_batch: BatchTransform[Rng], anchors: np.ndarray, rng: Rng
) -> NewRows:
    """Return the result of `transform_batch` for `anchors`, (rows,), computed a bounded batch at a time."""
    x = np.empty((len(anchors), *train.x.shape[1:]))
    y = train.y[anchors] if train.classes else train.y[anchors] + 0.0  # integer targets become floats
    batches = split_into_batches(len(anchors), BATCH_ENTRY_COUNT // train.x[0].size)
    for batch in track_items(batches, "generating"):
        x[batch], y[batch] = transform_batch(train.take(anchors[batch]), rng)
    return NewRows(x, y, anchors[:, None])


def build_array_draw(train: Samples, transform_batch: BatchTransform[np.random.Generator]) -> Draw:
    """Return the `Draw` that applies `transform_batch` to the anchors, with the draw's own NumPy generator."""
    return partial(_draw_in_batches, train, transform_batch)


def build_tensor_draw(train: Samples, transform_batch: BatchTransform[Generator]) -> Draw:
    """Return the `Draw` that applies `transform_batch` to the anchors, with a torch generator seeded by the draw's."""

    def draw(anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
        torch_rng = torch.Generator().manual_seed(int(rng.integers(2**62)))
        return _draw_in_batches(train, transform_batch, anchors, torch_rng)

    return draw
