"""The search for bands: the levels of an input partition a number's range into intervals, as age groups do."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from daug_cli.rules.dependencies.observed_pairs import ColumnKey, ObservedPairs, build_pair_rule
from daug_cli.rules.dependencies.state import MAX_DISCRETE_VALUE_COUNT, SCREENING_ROW_COUNT, DependencySearchState
from daug_cli.rules.significance import is_significant
from daug_cli.rules.training_cells import subsample_evenly

NO_BAND_INDEX = -1


class _Bands(NamedTuple):
    """The interval of each label's values in some columns. Each column's bounds are sorted, with NaN last."""

    lower_bounds: np.ndarray  # (labels, columns)
    upper_bounds: np.ndarray  # (labels, columns)
    is_disjoint: np.ndarray  # (columns,)


def _compute_bands(labels: np.ndarray, values: np.ndarray) -> _Bands:
    """Return the intervals of `values`, (rows, columns), for each of the finite `labels`, (rows,)."""
    labelled_count = np.isfinite(labels).sum()
    by_label = np.argsort(labels)[:labelled_count]
    label_starts = np.unique(labels[by_label], return_index=True)[1]
    sorted_values = values[by_label]
    lower_bounds = np.sort(np.fmin.reduceat(sorted_values, label_starts), axis=0)
    upper_bounds = np.sort(np.fmax.reduceat(sorted_values, label_starts), axis=0)
    has_overlap = (upper_bounds[:-1] >= lower_bounds[1:]).any(0)
    return _Bands(lower_bounds, upper_bounds, ~has_overlap)


def _find_band_indices(lower_bounds: np.ndarray, upper_bounds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the index of the interval that contains each of `values`, (rows,), or `NO_BAND_INDEX`. NaN is kept."""
    indices = np.searchsorted(lower_bounds, values, side="right") - 1
    is_in_band = values <= upper_bounds[indices]
    indices = np.where(is_in_band, indices, NO_BAND_INDEX)
    return np.where(np.isnan(values), np.nan, indices)


def _build_band_key(column: int, bands: _Bands) -> ColumnKey:
    """Return the key that maps `column` to the index of its band, from the `bands` of that column alone."""
    lower_bounds = bands.lower_bounds[np.isfinite(bands.lower_bounds)]
    upper_bounds = bands.upper_bounds[np.isfinite(bands.upper_bounds)]
    return ColumnKey(column, partial(_find_band_indices, lower_bounds, upper_bounds))


def _compute_log_band_probability(labels: np.ndarray) -> float:
    """Return the log probability that a random order of the finite `labels`, (rows,), keeps equal labels adjacent.

    For k labels with counts n₁, ..., nₖ, the probability is k! n₁! ... nₖ! / (n₁ + ... + nₖ)!.
    """
    counts = np.unique(labels[np.isfinite(labels)], return_counts=True)[1]
    log_banded_order_count = sum(math.lgamma(count + 1) for count in (len(counts), *counts))
    return log_banded_order_count - math.lgamma(counts.sum() + 1)


def infer_bands(state: DependencySearchState) -> Iterator[ObservedPairs]:
    """Yield a rule of kind `determines` for each number and its bands, and link their columns in `state`."""
    table = state.table
    numeric_columns = np.array(
        [column for column in table.paired_numeric_columns if table.distinct_counts[column] > MAX_DISCRETE_VALUE_COUNT]
    )
    if not len(numeric_columns):
        return
    label_columns = [column for column in table.paired_columns if state.is_discrete(column) and table.is_input(column)]
    candidate_count = len(label_columns) * len(numeric_columns)
    screening_cells = subsample_evenly(state.values, SCREENING_ROW_COUNT)
    screening_numbers = screening_cells[:, numeric_columns]

    for label_column in label_columns:
        labels = state.values[:, label_column]
        is_candidate = _compute_bands(screening_cells[:, label_column], screening_numbers).is_disjoint
        for column in numeric_columns[is_candidate].tolist():
            bands = _compute_bands(labels, state.values[:, [column]])
            if state.is_linked(column, label_column) or not bands.is_disjoint[0]:
                continue
            is_evidence = state.is_evidence & np.isfinite(state.values[:, column])
            if not is_significant(_compute_log_band_probability(labels[is_evidence]), candidate_count):
                continue
            state.link_columns([column, label_column])
            keys = (_build_band_key(column, bands), ColumnKey(label_column))
            description = (
                f"the range of {table.get_column_name(column)} determines {table.get_column_name(label_column)}"
            )
            yield build_pair_rule(table, "determines", keys, description)
