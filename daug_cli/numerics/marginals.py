"""Monotone maps that change the distribution of each column and preserve its order."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from daug_cli.core.parallel import split_into_batches

BATCH_ENTRY_COUNT = 1 << 16
MAX_FLOAT = np.finfo(np.float64).max
BODY_KNOT_COUNT = 64
# In each tail, knots start at consecutive values and their spacing grows geometrically, to follow a heavy tail.
TAIL_KNOT_COUNT = 16
TAIL_DIVISOR = 10  # a tail is the outer tenth of the values
# The remaining weight is on the values, which preserve the gaps between clusters.
# It was tuned on the development sets of `make advice-study`.
RANK_WEIGHT = 0.75
UNIT_VARIANCE_WIDTH = 12**0.5  # of a uniform distribution


def _merge_tied_knots(inputs: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct values of the sorted `inputs`, (knots,), and the mean of the `outputs` of each."""
    is_increase = inputs[1:] > inputs[:-1]
    is_first = np.append(True, is_increase)
    if is_first.all():
        return inputs, outputs
    first_indices = np.flatnonzero(is_first)
    tie_counts = np.diff(first_indices, append=len(inputs))
    return inputs[first_indices], np.add.reduceat(outputs, first_indices) / tie_counts


@lru_cache(256)
def _compute_knot_levels(value_count: int) -> np.ndarray:
    """Return the quantile levels, (knots,), of the knots for `value_count` sorted values."""
    body = np.linspace(0, value_count - 1, BODY_KNOT_COUNT)
    lower_tail = np.geomspace(1, max(1, value_count / TAIL_DIVISOR), TAIL_KNOT_COUNT)
    upper_tail = value_count - 1 - lower_tail
    indices = np.unique(np.concatenate([body, lower_tail, upper_tail]).round())
    return (indices + 0.5) / value_count


def _select_quantiles(sorted_values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return sorted_values[(levels * len(sorted_values)).astype(int)]


def _sort_known_values(values: np.ndarray) -> list[np.ndarray]:
    """Return the sorted values, without NaN, of each column of `values`, (rows, columns)."""
    sorted_columns = np.sort(values.T)  # NaN sorts last
    known_counts = np.isfinite(values).sum(0)
    return [column[:count] for column, count in zip(sorted_columns, known_counts, strict=True)]


class _SegmentTable:
    """The linear segments of `knots`, as in `MarginalMap`, for `column_count` columns. Segment k follows k knots.

    One branchless binary search locates the segments of all the entries at once. That gives the results of `np.interp`
    on each column in a third of the time.
    """

    def __init__(self, knots: dict[int, tuple[np.ndarray, np.ndarray]], column_count: int) -> None:
        depth = max(len(inputs) for inputs, _ in knots.values()).bit_length()
        shape = (column_count, 1 << depth)
        boundaries = np.full(shape, np.nan)  # no value compares as greater than the padding
        self._start_inputs = np.zeros(shape)
        self._start_outputs = np.zeros(shape)
        self._slopes = np.ones(shape)
        with np.errstate(all="ignore"):  # a segment between equal inputs is never selected
            for column, (inputs, outputs) in knots.items():
                knot_count = len(inputs)
                boundaries[column, :knot_count] = inputs
                self._start_inputs[column, 1 : knot_count + 1] = inputs
                self._start_outputs[column, 1 : knot_count + 1] = outputs
                self._start_outputs[column, 0] = outputs[0]
                self._slopes[column] = 0
                self._slopes[column, 1:knot_count] = np.diff(outputs) / np.diff(inputs)
        self._slopes.clip(-MAX_FLOAT, MAX_FLOAT, out=self._slopes)
        # Each level holds the nodes of every column's search tree, so that node i has the children 2i and 2i + 1.
        strides = [1 << level for level in reversed(range(depth))]
        self._tree_levels = [boundaries[:, stride - 1 :: 2 * stride].ravel() for stride in strides]

    def map_values(self, values: np.ndarray) -> np.ndarray:
        """Return the mapped `values`, (rows, columns)."""
        values = values.astype(np.float64, copy=False).clip(-MAX_FLOAT, MAX_FLOAT)  # infinity times a slope of 0 is NaN
        roots, *lower_levels = self._tree_levels
        indices = 2 * np.arange(len(roots)) + (values >= roots)
        for level in lower_levels:
            is_above = values >= level.take(indices)
            indices += indices
            indices += is_above
        values -= self._start_inputs.take(indices)
        values *= self._slopes.take(indices)
        values += self._start_outputs.take(indices)
        return values


@dataclass(frozen=True, eq=False)
class MarginalMap:
    """A piecewise linear map of each column, constant beyond its knots. A column without knots is unchanged."""

    knots: dict[int, tuple[np.ndarray, np.ndarray]]  # by column index: the inputs and the outputs, each (knots,)
    column_count: int = 0

    @staticmethod
    def match_quantiles(source: np.ndarray, target: np.ndarray) -> MarginalMap:
        """Return the map from the distribution of `source` to that of `target`, each (rows, columns), ignoring NaN."""
        knots = {}
        column_pairs = zip(_sort_known_values(source), _sort_known_values(target), strict=True)
        for column, (inputs, outputs) in enumerate(column_pairs):
            if min(len(inputs), len(outputs)) > 1:
                levels = _compute_knot_levels(len(outputs))
                knots[column] = _merge_tied_knots(_select_quantiles(inputs, levels), _select_quantiles(outputs, levels))
        return MarginalMap(knots, source.shape[1])

    @staticmethod
    def fit_ranks(values: np.ndarray) -> MarginalMap:
        """Return the map of each column of `values`, (rows, columns), to a blend of its standardised ranks and values.

        It reduces a column's skew, so that a few outliers do not dominate the differences among the other rows.
        """
        ranks = UNIT_VARIANCE_WIDTH * (np.arange(len(values))[:, None] + 0.5) / len(values)
        centred = np.sort(values, axis=0) - values.mean(0)
        deviations = centred.std(0)
        standardised = centred / np.where(deviations > 0, deviations, 1)
        return MarginalMap.match_quantiles(values, RANK_WEIGHT * ranks + (1 - RANK_WEIGHT) * standardised)

    @cached_property
    def inverse(self) -> MarginalMap:
        """The inverse map."""
        knots = {column: (outputs, inputs) for column, (inputs, outputs) in self.knots.items()}
        return MarginalMap(knots, self.column_count)

    @cached_property
    def _segment_table(self) -> _SegmentTable:
        return _SegmentTable(self.knots, self.column_count)

    def map_values(self, values: np.ndarray) -> np.ndarray:
        """Return the mapped `values`, (rows, columns)."""
        if not self.knots:
            return values
        mapped = np.empty(values.shape)
        for batch in split_into_batches(len(values), BATCH_ENTRY_COUNT // self.column_count):
            mapped[batch] = self._segment_table.map_values(values[batch])
        return mapped
