"""The conversion between samples and positive tensors, and the default shape, order and floor for a data set."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.numerics.marginals import MarginalMap

Scaling = Literal["rank", "column", "global"]

MODE_SIZES = (7, 5, 3, 2)  # the primes of which a default shape consists
MAX_DEFAULT_PARAMETER_COUNT = 1500
SUBSAMPLE_ROW_COUNT = 1000  # the approximate number of rows from which the floor and the sparsity are estimated
SPARSE_ZERO_FRACTION = 0.5  # samples with a greater fraction of their values at the minimum are sparse

# Default floors, relative to the mean scaled value. A column's minimum is not a true zero, so its floor is high enough
# to keep the ratios between cells moderate.
GLOBAL_FLOOR_FRACTION = 0.1
COLUMN_FLOOR_FRACTION = 1


def _factorise_padded_length(length: int) -> tuple[int, ...]:
    """Return the factors from `MODE_SIZES`, largest first, with the smallest product that is at least `length`."""
    for padded_length in itertools.count(length):
        factors = []
        quotient = padded_length
        for prime in MODE_SIZES:
            while quotient % prime == 0:
                factors.append(prime)
                quotient //= prime
        if quotient == 1:
            break
    return tuple(factors)


def _resolve_shapes(
    sample_shape: tuple[int, ...], requested_shape: Sequence[int] | None
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return `TensorLayout.padded_shape` and `TensorLayout.shape`."""
    if requested_shape is None:
        axis_factors = [_factorise_padded_length(length) for length in sample_shape]
        padded_shape = tuple(math.prod(factors) for factors in axis_factors)
        tensor_shape = tuple(itertools.chain.from_iterable(axis_factors))
        return padded_shape, tensor_shape or (1,)
    cell_count = math.prod(requested_shape)
    value_count = math.prod(sample_shape)
    if not value_count <= cell_count < 2 * value_count:
        raise DaugError(
            f"shape={list(requested_shape)} has {cell_count:,} cells and a sample has {value_count:,} values; "
            "choose a shape with as many cells or a few more, or leave it out"
        )
    return (cell_count,), tuple(requested_shape)


def select_default_order(parameter_counts: Sequence[int], is_sparse: bool) -> int:
    """Return the highest order whose family has at most half as many parameters as cells, and at least 1.

    `parameter_counts` are those of orders 1, 2, ..., up to the full family. The neighbours determine the remaining
    degrees of freedom. Sparse samples get order 1, which distinguishes them already, since near-zero cells make higher
    orders slow.
    """
    if is_sparse:
        return 1
    cell_count = parameter_counts[-1]
    max_parameter_count = min(cell_count / 2, MAX_DEFAULT_PARAMETER_COUNT)
    return max(1, sum(count <= max_parameter_count for count in parameter_counts))


@dataclass(frozen=True, eq=False)
class TensorLayout:
    """An invertible map from samples to the cells of a positive tensor: scale to [0, 1], pad, and add `floor`."""

    sample_shape: tuple[int, ...]
    padded_shape: tuple[int, ...]  # the padded length of each axis of a sample, or of the flattened sample
    shape: tuple[int, ...]  # of the tensor
    minimum: np.ndarray  # of each column, or a scalar under global scaling
    value_range: np.ndarray  # the maximum less `minimum`
    floor: float
    is_sparse: bool
    rank_map: MarginalMap  # applied before the scaling; the identity unless that is `rank`

    @staticmethod
    def fit(x: np.ndarray, scaling: Scaling, shape: Sequence[int] | None, floor: float | None) -> TensorLayout:
        """Return the layout for the samples `x`, (rows, *sample shape). `floor` is a fraction of the value range."""
        sample_shape = x.shape[1:]
        rank_map = MarginalMap({})
        if scaling == "rank":
            if x.ndim != 2:
                raise DaugError(f"scaling=rank is for tables and a sample has shape {sample_shape}; use scaling=global")
            rank_map = MarginalMap.fit_ranks(x.astype(np.float64, copy=False))
            x = rank_map.map_values(x)
        padded_shape, tensor_shape = _resolve_shapes(sample_shape, shape)

        is_global = scaling == "global"
        axis = None if is_global else 0
        minimum = x.min(axis).astype(np.float64)
        value_range = x.max(axis) - minimum
        stride = max(1, len(x) // SUBSAMPLE_ROW_COUNT)
        scaled_subsample = (x[::stride] - minimum) / np.where(value_range > 0, value_range, 1)
        floor_fraction = GLOBAL_FLOOR_FRACTION if is_global else COLUMN_FLOOR_FRACTION
        default_floor = floor_fraction * scaled_subsample.mean() or 1.0  # the mean is 0 for constant samples
        return TensorLayout(
            sample_shape=sample_shape,
            padded_shape=padded_shape,
            shape=tensor_shape,
            minimum=minimum,
            value_range=value_range,
            floor=floor or default_floor,
            is_sparse=is_global and (scaled_subsample == 0).mean() > SPARSE_ZERO_FRACTION,
            rank_map=rank_map,
        )

    @property
    def _unpadded_shape(self) -> tuple[int, ...]:
        """The shape of a sample, with as many axes as `padded_shape`."""
        return self.sample_shape if len(self.padded_shape) > 1 else (math.prod(self.sample_shape),)

    def convert_to_cells(self, x: np.ndarray) -> np.ndarray:
        """Return the positive cells, (rows, cells) in float64, of the samples `x`, (rows, *sample shape)."""
        scaled = np.subtract(self.rank_map.map_values(x), self.minimum, dtype=np.float64)
        scaled /= np.where(self.value_range > 0, self.value_range, 1)
        scaled = scaled.reshape(len(x), *self._unpadded_shape)
        if self.padded_shape != self._unpadded_shape:
            pad_lengths = np.subtract(self.padded_shape, self._unpadded_shape)
            pad_widths = [(0, 0), *((0, length) for length in pad_lengths)]
            mode: Literal["edge", "constant"] = "edge" if len(self.padded_shape) > 1 else "constant"
            scaled = np.pad(scaled, pad_widths, mode)
        scaled += self.floor
        return scaled.reshape(len(x), -1)

    def convert_to_samples(self, cells: np.ndarray) -> np.ndarray:
        """Return the samples, (rows, *sample shape), of `cells`, (rows, cells): the inverse of `convert_to_cells`."""
        padded = cells.reshape(len(cells), *self.padded_shape)
        unpadded_slices = [slice(length) for length in self._unpadded_shape]
        scaled = padded[:, *unpadded_slices] - self.floor
        values = scaled.reshape(len(cells), *self.sample_shape) * self.value_range + self.minimum
        return self.rank_map.inverse.map_values(values)
