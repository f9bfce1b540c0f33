"""Detecting subject ids among a table's typed columns, by their values rather than their names."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from daug_cli.data.tabular.columns import CategoryColumn, Column, NumberColumn
from daug_cli.data.tabular.identifiers import TIME_NAME_REGEX, is_unnamed_subject

MAX_COMPARED_COLUMN_COUNT = 30


def _compute_candidate_ids(column: Column, rows: np.ndarray) -> np.ndarray | None:
    """Return ordered values, (rows,), if `column` has integers or levels that all contain a digit, and else None."""
    if TIME_NAME_REGEX.fullmatch(column.name):
        return None
    if isinstance(column, CategoryColumn) and all(re.search(r"\d", level) for level in column.levels):
        level_ranks = pd.Series(column.levels).rank().to_numpy()
        return level_ranks[column.values[rows]]
    if column.type == "integer":
        return column.values[rows]
    return None


def find_subject_columns(
    columns: Sequence[Column], target_index: int, rows: np.ndarray, declared_indices: Collection[int]
) -> list[int]:
    """Return the indices of the columns that act as a subject id in the file's `rows`.

    The user has declared the types of `declared_indices`, so those are never returned.
    """
    input_indices = [index for index in range(len(columns)) if index != target_index]
    numeric_indices = [index for index in input_indices if isinstance(columns[index], NumberColumn)]
    compared_indices = numeric_indices[:MAX_COMPARED_COLUMN_COUNT]
    compared_columns = np.array([columns[index].values[rows] for index in compared_indices])
    numeric_inputs = compared_columns.reshape(-1, len(rows)).T  # (rows, columns), even with no columns
    targets = columns[target_index].values[rows, None].astype(float)

    subject_indices = []
    for index in input_indices:
        if index in declared_indices:
            continue
        candidate_ids = _compute_candidate_ids(columns[index], rows)
        if candidate_ids is None:
            continue
        other_inputs = numeric_inputs[:, np.not_equal(compared_indices, index)]
        if is_unnamed_subject(candidate_ids, other_inputs, targets, isinstance(columns[index], NumberColumn)):
            subject_indices.append(index)
    return subject_indices
