"""The type of each row of results.csv. The file has no column for it: run.json stores one type for each estimator."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from daug_cli.result_rows import ROW_TYPE_KEY, Record, RowType

# A column that only rows of that type fill. A row that fills several has the first of their types.
MARKER_COLUMNS: dict[RowType, str] = {
    "ridge": "risk",
    "classifier": "diverged",
    "energy": "kl",
    "gallery": "distance_to_nearest",
}


def collect_row_types(records: Iterable[Record]) -> dict[str, RowType]:
    """Return the row type of each estimator whose `records` all declare the same known type, by estimator name."""
    declared_types = defaultdict(list)
    for record in records:
        if "estimator" in record:
            declared_types[str(record["estimator"])].append(record.get(ROW_TYPE_KEY))
    row_types = {}
    for estimator, estimator_types in declared_types.items():
        for row_type in MARKER_COLUMNS:
            if estimator_types.count(row_type) == len(estimator_types):
                row_types[estimator] = row_type
    return row_types


def resolve_row_types(table: pd.DataFrame, saved_types: Mapping[str, RowType]) -> pd.Series:
    """Return the type of each row of `table`, shape (rows,), or None for a row that no reporter draws.

    A row has the type that `saved_types` gives for its estimator. There is no such entry for a plugin estimator that
    returns plain dictionaries, nor for any estimator if run.json lacks the key `row_types`, which is optional in
    format 1. Such a row has the type whose entry in `MARKER_COLUMNS` it fills. No other code infers a row's type.
    """
    row_types = pd.Series([None] * len(table), index=table.index, dtype=object)
    if "estimator" in table:
        for estimator, row_type in saved_types.items():
            row_types[table.estimator == estimator] = row_type
    for row_type, marker_column in MARKER_COLUMNS.items():
        if marker_column in table:
            row_types[row_types.isna() & table[marker_column].notna()] = row_type
    return row_types
