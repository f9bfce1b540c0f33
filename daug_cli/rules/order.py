"""Pairs of columns of which one never exceeds the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.rules.base import Rule
from daug_cli.rules.significance import is_significant
from daug_cli.rules.training_cells import TrainingCells

BATCH_ENTRY_COUNT = 1 << 20
FIRST_BATCH_ROW_COUNT = 8  # most candidate pairs fail on the first rows, so batches start small and double


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnOrder(Rule):
    """The first of two `columns` never exceeds the second."""

    allows_ties: bool
    max_difference: float = np.inf  # between two dates: a duration stays within its range, as a column does

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows of `cells`, (rows, columns), that keep the order."""
        return ~OrderBatch([self]).find_violations(cells, anchor_cells)[:, 0]


class OrderBatch:
    """Many orders, checked in one vectorised operation. Curves and spectra have thousands."""

    def __init__(self, orders: Sequence[ColumnOrder]) -> None:
        self._lower_columns = np.array([order.columns[0] for order in orders], int)
        self._upper_columns = np.array([order.columns[1] for order in orders], int)
        self._is_strict = np.array([not order.allows_ties for order in orders], bool)
        self._max_differences = np.array([order.max_difference for order in orders])

    def _find_unordered_cells(self, cells: np.ndarray) -> np.ndarray:
        lower = cells[:, self._lower_columns]
        upper = cells[:, self._upper_columns]
        is_forbidden_tie = self._is_strict & (lower == upper)
        exceeds_max_difference = upper - lower > self._max_differences
        return (lower > upper) | is_forbidden_tie | exceeds_max_difference

    def find_violations(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows, orders), of the violations in `cells`, (rows, columns).

        A row is exempt from an order that its anchor violates, which it does only with a sentinel.
        """
        return self._find_unordered_cells(cells) & ~self._find_unordered_cells(anchor_cells)


def _compute_log_order_probability(lower: np.ndarray, upper: np.ndarray) -> float:
    """Return the log probability that a random pairing of `lower` and `upper`, each (rows,), has lower <= upper.

    The values of `upper` are paired in increasing order, each with one of the unpaired values of `lower`.
    """
    paired_counts = np.arange(len(lower))
    allowed_counts = np.searchsorted(np.sort(lower), np.sort(upper), side="right") - paired_counts
    return float(np.log(allowed_counts / (len(lower) - paired_counts)).sum())


def _find_ordered_pairs(values: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
    """Return a mask, (columns, columns), of the candidate pairs (i, j) in which column i never exceeds column j.

    `values` is (rows, columns). Equal columns are no pair.
    """
    lower_columns, upper_columns = np.nonzero(is_candidate)
    start = 0
    while start < len(values) and len(lower_columns):
        max_batch_size = max(1, BATCH_ENTRY_COUNT // len(lower_columns))
        batch_size = min(start + FIRST_BATCH_ROW_COUNT, max_batch_size)
        batch = values[start : start + batch_size]
        is_ordered_in_batch = ~(batch[:, lower_columns] > batch[:, upper_columns]).any(0)
        lower_columns = lower_columns[is_ordered_in_batch]
        upper_columns = upper_columns[is_ordered_in_batch]
        start += batch_size
    is_ordered = np.zeros_like(is_candidate)
    is_ordered[lower_columns, upper_columns] = True
    return is_ordered & ~is_ordered.T


def _remove_transitive_pairs(is_ordered: np.ndarray, is_complete_column: np.ndarray) -> np.ndarray:
    """Return `is_ordered`, (columns, columns), without each (i, k) that follows from some (i, j) and (j, k).

    Only a column j without missing values implies it in every row.
    """
    is_below_complete_column = (is_ordered & is_complete_column).astype(np.float32)
    is_implied = is_below_complete_column @ is_ordered.astype(np.float32) > 0
    return is_ordered & ~is_implied


def _build_order(table: TrainingCells, measurements: np.ndarray, lower_column: int, upper_column: int) -> ColumnOrder:
    lower = measurements[:, lower_column]
    upper = measurements[:, upper_column]
    return ColumnOrder(
        kind="order",
        columns=(lower_column, upper_column),
        description=f"{table.get_column_name(lower_column)} <= {table.get_column_name(upper_column)}",
        allows_ties=bool((lower == upper).any()),
        max_difference=float(np.nanmax(upper - lower)) if table.is_date[lower_column] else np.inf,
    )


def infer_orders(table: TrainingCells, measurements: np.ndarray, known_rules: Sequence[Rule]) -> Iterator[ColumnOrder]:
    """Yield the rules of kind `order`. `measurements`, (rows, columns), are the cells with NaN for each sentinel.

    An order that the columns' ranges or two other orders imply is omitted, as is one within any of `known_rules`.
    """
    columns = [column for column in table.paired_numeric_columns if table.distinct_counts[column] > 2]
    if len(columns) < 2:
        return
    values = measurements[:, columns]
    is_date = table.is_date[columns]
    has_same_type = is_date[:, None] == is_date
    ranges_overlap = np.nanmax(values, 0)[:, None] > np.nanmin(values, 0)
    is_ordered = _find_ordered_pairs(values, ranges_overlap & has_same_type)
    is_ordered = _remove_transitive_pairs(is_ordered, np.isfinite(values).all(0))

    known_column_sets = [set(rule.columns) for rule in known_rules]
    candidate_count = len(columns) * (len(columns) - 1)
    for lower_index, upper_index in np.argwhere(is_ordered):
        pair = [columns[lower_index], columns[upper_index]]
        evidence = values[:, [lower_index, upper_index]][table.independent_rows]
        evidence = evidence[np.isfinite(evidence).all(1)]
        log_probability = _compute_log_order_probability(evidence[:, 0], evidence[:, 1])
        if not is_significant(log_probability, candidate_count):
            continue
        if not any(column_set.issuperset(pair) for column_set in known_column_sets):
            yield _build_order(table, measurements, *pair)
