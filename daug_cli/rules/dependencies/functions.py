"""The search for functional dependencies: equal values of one column always have equal values in another."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from daug_cli.data.schema import DateField, convert_to_datetimes
from daug_cli.rules.dependencies.observed_pairs import ColumnKey, ObservedPairs, build_pair_rule
from daug_cli.rules.dependencies.state import SCREENING_ROW_COUNT, DependencySearchState
from daug_cli.rules.significance import is_significant
from daug_cli.rules.training_cells import TrainingCells, subsample_evenly

MAX_DISTINCT_SHARE = 0.8  # of the rows; a column with more distinct values is no determinant
MAX_ROW_COUNT_PER_REPEAT = 5  # at least one row in this many must repeat an earlier row's key
# For each part of a date: the datetime64 unit that it counts, and the unit at which the count restarts.
CALENDAR_PARTS = {
    "year": ("Y", None),
    "month": ("M", "Y"),
    "day": ("D", "M"),
    "weekday": ("D", "W"),
    "hour": ("h", "D"),
}


def _compute_calendar_part(unit: str, period: str | None, seconds: np.ndarray) -> np.ndarray:
    """Return the number of whole `unit`s, (rows,), since the start of each date's `period`, or else since 1970."""
    dates = convert_to_datetimes(seconds).astype(f"datetime64[{unit}]")
    period_starts = dates.astype(f"datetime64[{period}]") if period else np.datetime64(0, "Y")
    return (dates - period_starts) / np.timedelta64(1, unit)  # type: ignore[call-overload]


def _list_determinants(table: TrainingCells) -> list[tuple[str, ColumnKey]]:
    """Return the name and key of each candidate determinant.

    Columns with the most values come first, since their dependencies imply the other ones.
    """
    determinants = []
    for column in sorted(table.paired_columns, key=lambda column: -table.distinct_counts[column]):
        field = table.schema.fields[column]
        if table.distinct_counts[column] <= MAX_DISTINCT_SHARE * len(table.values):
            determinants.append((field.name, ColumnKey(column)))
        if isinstance(field, DateField):
            for part_name, (unit, period) in CALENDAR_PARTS.items():
                key = ColumnKey(column, partial(_compute_calendar_part, unit, period))
                determinants.append((f"the {part_name} of {field.name}", key))
    return determinants


def _find_first_occurrences(keys: np.ndarray) -> np.ndarray:
    """Return, for each of `keys`, (rows,), the index of the first equal key."""
    _, first_indices, group_indices = np.unique(keys, return_index=True, return_inverse=True)
    return first_indices[group_indices]


def _is_function(keys: np.ndarray, values: np.ndarray) -> bool:
    """Return whether equal `keys` always have equal `values`, both (rows,)."""
    return bool((values[_find_first_occurrences(keys)] == values).all())


def _compute_log_agreement_probability(keys: np.ndarray, values: np.ndarray) -> float:
    """Return the log probability that independently drawn `values` agree wherever `keys` do, both (rows,).

    A group of n equal keys agrees with probability Σ pᵥⁿ, where pᵥ is the share of value v.
    """
    value_counts = np.unique(values, return_counts=True)[1]
    log_shares = np.log(value_counts / len(values))
    key_counts = np.unique(keys, return_counts=True)[1]
    group_sizes, group_counts = np.unique(key_counts, return_counts=True)
    log_group_probabilities = np.logaddexp.reduce(group_sizes[:, None] * log_shares, axis=1)
    return float(group_counts @ log_group_probabilities)


def _screen_columns(state: DependencySearchState, keys: np.ndarray, rows: np.ndarray) -> list[int]:
    """Return the columns that agree in a sample of those `rows` whose entries of `keys`, (table rows,), repeat."""
    first_rows = rows[_find_first_occurrences(keys[rows])]
    repeat_indices = np.flatnonzero(first_rows != rows)
    distinct_key_count = len(rows) - len(repeat_indices)
    if distinct_key_count < 2 or MAX_ROW_COUNT_PER_REPEAT * len(repeat_indices) < len(rows):
        return []
    sampled_indices = subsample_evenly(repeat_indices, SCREENING_ROW_COUNT)
    differences = state.values[rows[sampled_indices]] - state.values[first_rows[sampled_indices]]
    columns = np.array(state.table.paired_columns)
    has_disagreement = (abs(differences[:, columns]) > 0).any(0)  # a missing value does not disagree
    return columns[~has_disagreement].tolist()


def _find_dependent_columns(state: DependencySearchState, key: ColumnKey, candidate_count: int) -> list[int]:
    """Return the columns that `key` determines and that are not yet linked to its column."""
    key_cells = state.values[:, key.column]
    keys = key.transform(key_cells)
    has_key = np.isfinite(keys)
    if key.column in state.mass_rules:  # what a point mass determines is an implication, not a function
        has_key &= ~state.mass_rules[key.column].match_values(key_cells)

    dependent_columns = []
    for column in _screen_columns(state, keys, np.flatnonzero(has_key)):
        values = state.values[:, column]
        is_complete = has_key & np.isfinite(values)
        is_evidence = is_complete & state.is_evidence
        if state.is_linked(key.column, column) or not is_evidence.any():
            continue
        log_probability = _compute_log_agreement_probability(keys[is_evidence], values[is_evidence])
        if is_significant(log_probability, candidate_count) and _is_function(keys[is_complete], values[is_complete]):
            dependent_columns.append(column)
    return dependent_columns


def infer_functional_dependencies(state: DependencySearchState) -> Iterator[ObservedPairs]:
    """Yield a rule of kind `determines` for each dependency, and link its columns in `state`.

    Two columns with the same determinant get no rule between them.
    """
    table = state.table
    determinants = _list_determinants(table)
    candidate_count = len(determinants) * len(table.paired_columns)
    for name, key in determinants:
        dependent_columns = _find_dependent_columns(state, key, candidate_count)
        state.link_columns([key.column, *dependent_columns])
        for column in dependent_columns:
            description = f"{name} determines {table.get_column_name(column)}"
            yield build_pair_rule(table, "determines", (key, ColumnKey(column)), description)
