"""The split of a table in memory: as the arguments say or, as for a file, from its id and date columns."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from daug_cli.api.containers import EncodedTable
from daug_cli.core.errors import DaugError
from daug_cli.data.schema import DateField
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.splits.selection import plan_group_split, plan_random_split, plan_time_split, select_split
from daug_cli.data.tabular.identifiers import TIME_NAME_REGEX, is_id_column
from daug_cli.data.tabular.splitting import BIRTH_NAME_REGEX, REQUESTED_SPLIT_REASON
from daug_cli.evaluation.learners.base import Container


def get_column_name(X: Container, argument: Container) -> Hashable | None:
    """Return `argument` if it names a column of `X`, and None if it is None or holds a value for each row."""
    if argument is None or np.ndim(argument):
        return None
    if not isinstance(X, pd.DataFrame) or argument not in X.columns:
        raise DaugError(f"{argument!r} is not a column of X; give a column's name, or one value for each row")
    return argument


def _read_argument(X: Container, argument: Container, parameter: str) -> tuple[str, pd.Series]:
    name = get_column_name(X, argument)
    if name is not None:
        return str(name), X[name]
    if np.shape(argument) != X.shape[:1]:
        raise DaugError(f"{parameter} has the shape {np.shape(argument)} and X has {X.shape[0]:,} rows; match them")
    return parameter, pd.Series(argument)


def _rank_times(name: str, times: pd.Series) -> np.ndarray:
    """Return numbers, (rows,), in the order of `times`, with NaN where a time is missing."""
    if pd.api.types.is_string_dtype(times.dropna()):
        try:
            times = pd.to_datetime(times, format="ISO8601")
        except ValueError as error:
            raise DaugError(f"the times {name!r} are text; convert them with pandas.to_datetime") from error
    return times.rank(method="dense").to_numpy(np.float64, na_value=np.nan)


def _select_frame_split(table: EncodedTable) -> SplitPlan:
    if table.frame is None:
        return plan_random_split(len(table.samples), "arrays have no ids or dates")
    ids = {
        str(name): pd.factorize(series)[0]
        for name, series in table.X.items()
        if is_id_column(str(name), series.dropna())
    }
    times = {}
    for field, cells, is_category in zip(
        table.frame.schema.fields, table.frame.cells.T, table.frame.schema.is_category, strict=True
    ):
        is_date = isinstance(field, DateField) and not BIRTH_NAME_REGEX.search(field.name)
        if is_date or (not is_category and TIME_NAME_REGEX.fullmatch(field.name)):
            times[field.name] = cells
    return select_split(table.samples, ids, times)


def plan_frame_split(table: EncodedTable, groups: Container, time: Container, is_random: bool) -> SplitPlan:
    """Return the split for `groups` or `time`, each None, a column's name, or a value for each row."""
    if (groups is not None) + (time is not None) + is_random > 1:
        raise DaugError("groups, time and split='random' each decide the split; give only one of them")
    if groups is not None:
        name, values = _read_argument(table.X, groups, "groups")
        return plan_group_split(name, pd.factorize(values)[0], REQUESTED_SPLIT_REASON)
    if time is not None:
        name, values = _read_argument(table.X, time, "time")
        return plan_time_split(name, _rank_times(name, values), REQUESTED_SPLIT_REASON)
    return plan_random_split(len(table.samples), REQUESTED_SPLIT_REASON) if is_random else _select_frame_split(table)
