"""Planning a table's split from its group and time columns."""

import re

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.splits.selection import (
    MIN_TIME_COUNT,
    plan_group_split,
    plan_random_split,
    plan_time_split,
    select_split,
)
from daug_cli.data.tabular.columns import DateColumn, NumberColumn
from daug_cli.data.tabular.identifiers import TIME_NAME_REGEX, encode_ids
from daug_cli.data.tabular.inference import ColumnTypeInferrer
from daug_cli.data.tabular.parsing import is_missing, parse_numbers, parse_periods
from daug_cli.data.tabular.table import Table

# In a numeric column, these names imply Unix time or a serial day number.
TIMESTAMP_NAME_REGEX = re.compile(r"(?i)(^|[\W_])(timestamp|date|datetime)$")
BIRTH_NAME_REGEX = re.compile(r"(?i)birth|born|(^|[\W_])dob($|[\W_])")
REQUESTED_SPLIT_REASON = "as asked"


def _read_declared_ids(inferrer: ColumnTypeInferrer, index: int) -> np.ndarray:
    """Return the codes, (samples,), of a column that the user names. Only a blank is missing: NA may be a region."""
    cells = inferrer.get_labelled_cells(index)
    return encode_ids(cells, (cells == "").to_numpy(bool))


def _read_detected_ids(inferrer: ColumnTypeInferrer, index: int) -> np.ndarray:
    """Return the codes, (samples,), of a column that was inferred to be an id."""
    cells = inferrer.get_labelled_cells(index)
    return encode_ids(cells, is_missing(cells, inferrer.options.missing))


def _read_times(inferrer: ColumnTypeInferrer, index: int) -> np.ndarray:
    """Return the sort keys, (samples,), of a column of periods, dates or numbers."""
    periods = parse_periods(inferrer.get_labelled_cells(index))
    if periods is not None:
        return periods
    column = inferrer.infer_column(index, detect_ids=False)
    if not isinstance(column, NumberColumn):
        raise DaugError(
            f"the time column {column.name!r} holds neither dates nor numbers; choose another, or give --date-format"
        )
    return column.values[inferrer.is_labelled]


def _detect_times(table: Table, index: int) -> np.ndarray | None:
    """Return the sort keys, (samples,), of column `index`, or None if it is not a time.

    Dates and periods are times, and so are numbers that are named like a timestamp, or sorted and named like a time.
    """
    column = table.columns[index]
    if isinstance(column, DateColumn):
        return column.values[table.rows]
    if not isinstance(column, NumberColumn):
        periods = parse_periods(table.inferrer.get_labelled_cells(index))
        if periods is not None:
            return periods
    has_timestamp_name = TIMESTAMP_NAME_REGEX.search(column.name) is not None
    if not has_timestamp_name and not TIME_NAME_REGEX.fullmatch(column.name):
        return None
    if isinstance(column, NumberColumn):
        values = column.values[table.rows]
    else:
        values = parse_numbers(table.inferrer.get_labelled_cells(index), ".")
    steps = np.diff(values)
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    return values if has_timestamp_name or is_sorted else None


def _find_time_candidates(table: Table) -> dict[str, np.ndarray]:
    """Return the sort keys, (samples,), of each time column by name, except the target and dates of birth."""
    candidates = {}
    for index, column in enumerate(table.columns):
        if index == table.target_index or BIRTH_NAME_REGEX.search(column.name):
            continue
        times = _detect_times(table, index)
        if times is not None:
            candidates[column.name] = times
    return candidates


def _plan_requested_time_split(table: Table, time_column: str | int) -> SplitPlan:
    frame = table.sheet.frame
    index = frame.find_column(time_column)
    if index == table.target_index:
        raise DaugError(f"the target {frame.names[index]!r} cannot be the time column; choose another")
    plan = plan_time_split(frame.names[index], _read_times(table.inferrer, index), REQUESTED_SPLIT_REASON)
    time_count = plan.groups.max() + 1
    if time_count < MIN_TIME_COUNT:
        raise DaugError(
            f"the time column {plan.column!r} has {time_count} distinct values, and a forward split "
            f"needs {MIN_TIME_COUNT}; choose a finer column, or use --split random"
        )
    return plan


def plan_table_split(table: Table) -> SplitPlan:
    """Return the split that the table's options request, or else the one that its ids and times require."""
    options = table.options
    frame = table.sheet.frame
    if options.group is not None:
        index = frame.find_column(options.group)
        return plan_group_split(frame.names[index], _read_declared_ids(table.inferrer, index), REQUESTED_SPLIT_REASON)
    if options.time is not None:
        return _plan_requested_time_split(table, options.time)
    if options.split == "random":
        return plan_random_split(len(table.rows), REQUESTED_SPLIT_REASON)
    time_candidates = _find_time_candidates(table)
    group_candidates = {
        frame.names[index]: _read_detected_ids(table.inferrer, index)
        for index in table.list_id_indices()
        if frame.names[index] not in time_candidates
    }
    return select_split(table.samples, group_candidates, time_candidates)


def plan_test_split(plan: SplitPlan, inferrer: ColumnTypeInferrer) -> SplitPlan | None:
    """Return the same kind of split for the test file of `inferrer`, or None if that file lacks the column."""
    if plan.column not in inferrer.frame.names:
        return None
    index = inferrer.frame.names.index(plan.column)
    if plan.kind == "group":
        return plan_group_split(plan.column, _read_declared_ids(inferrer, index), plan.reason)
    return plan_time_split(plan.column, _read_times(inferrer, index), plan.reason)
