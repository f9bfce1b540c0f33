"""Detection of point masses: values of a numeric column that are more frequent than a smooth density explains.

Throughout, `distinct_values`, (values,), are a column's sorted distinct values, `counts`, (values,), are their row
counts, and `step` is the column's precision.
"""

import math
import re

import numpy as np

from daug_cli.data.schema import DateField, NumberField
from daug_cli.rules.significance import compute_log_binomial, is_significant

SENTINEL_PATTERN = re.compile(r"-?9{2,}(\.9+)?|-1|9999-.*|0001-01-01|1753-01-01|1899-12-3.|1900-01-01|1970-01-01")
MAX_FREQUENT_CANDIDATE_COUNT = 3
MIN_FREQUENT_CANDIDATE_SHARE = 0.05  # of the rows
NEIGHBOUR_ROW_COUNT = 8  # of the nearest other rows, which estimate the density around a value
MAX_DENSITY_RATIO = 2  # a smooth density can be this many times higher at a value than at its neighbours
MIN_OUTLIER_DISTINCT_COUNT = 4  # a column with fewer distinct values has no outlier


def _list_candidate_indices(distinct_values: np.ndarray, counts: np.ndarray) -> list[int]:
    """Return the sorted indices of the minimum, the maximum, zero and the most frequent values."""
    frequent_indices = np.argsort(-counts, kind="stable")[:MAX_FREQUENT_CANDIDATE_COUNT]
    frequent_indices = frequent_indices[counts[frequent_indices] >= MIN_FREQUENT_CANDIDATE_SHARE * counts.sum()]
    zero_indices = np.flatnonzero(distinct_values == 0)
    return sorted({0, len(distinct_values) - 1, *frequent_indices.tolist(), *zero_indices.tolist()})


def _measure_neighbourhood(index: int, distinct_values: np.ndarray, counts: np.ndarray) -> tuple[float, int]:
    """Return the radius around `distinct_values[index]` that includes the nearest other rows, and their number."""
    window = slice(max(0, index - NEIGHBOUR_ROW_COUNT), index + NEIGHBOUR_ROW_COUNT + 1)
    distances = abs(distinct_values[window] - distinct_values[index])
    by_distance = distances.argsort()[1:]  # without the value itself
    cumulative_counts = counts[window][by_distance].cumsum()
    farthest_rank = min(int(np.searchsorted(cumulative_counts, NEIGHBOUR_ROW_COUNT)), len(by_distance) - 1)
    return distances[by_distance[farthest_rank]], int(cumulative_counts[farthest_rank])


def _is_point_mass(index: int, distinct_values: np.ndarray, counts: np.ndarray, step: float, column_count: int) -> bool:
    """Return whether `distinct_values[index]` has more rows than the density of the nearest other rows explains."""
    mass_count = int(counts[index])
    if mass_count == 1:
        return False
    radius, neighbour_count = _measure_neighbourhood(index, distinct_values, counts)
    total_count = mass_count + neighbour_count
    expected_share = MAX_DENSITY_RATIO / (MAX_DENSITY_RATIO + radius / step)
    if mass_count <= expected_share * total_count:
        return False
    # A bound on the binomial tail. The first row with the value defines the candidate, and is no evidence for it.
    repeat_count = mass_count - 1
    log_probability = compute_log_binomial(total_count - 1, repeat_count) + repeat_count * math.log(expected_share)
    return is_significant(log_probability, len(distinct_values) * column_count)


def _is_outlier(index: int, distinct_values: np.ndarray) -> bool:
    """Return whether `distinct_values[index]` is an extreme that is farther from the other values than their range."""
    is_extreme = index in (0, len(distinct_values) - 1)
    if not is_extreme or len(distinct_values) < MIN_OUTLIER_DISTINCT_COUNT:
        return False
    remaining_values = np.delete(distinct_values, index)
    distance = abs(remaining_values - distinct_values[index]).min()
    return bool(distance > np.ptp(remaining_values))


def find_point_masses(
    field: NumberField | DateField, distinct_values: np.ndarray, counts: np.ndarray, step: float, column_count: int
) -> tuple[np.ndarray, tuple[float, ...]]:
    """Return the sorted point masses, (masses,), of one of `column_count` columns, and the sentinels among them.

    A sentinel is an outlier that has a conventional spelling, such as -999, or is a point mass other than zero.
    """
    masses = []
    sentinels = []
    for index in _list_candidate_indices(distinct_values, counts):
        value = float(distinct_values[index])
        if SENTINEL_PATTERN.fullmatch(field.format_value(value)) and _is_outlier(index, distinct_values):
            masses.append(value)
            sentinels.append(value)
        elif _is_point_mass(index, distinct_values, counts, step, column_count):
            masses.append(value)
            if value != 0 and _is_outlier(index, distinct_values):
                sentinels.append(value)
    return np.array(masses), tuple(sentinels)
