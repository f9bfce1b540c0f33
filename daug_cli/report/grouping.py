"""Division of result rows into groups, in order of first appearance."""

from collections.abc import Iterator, Sequence

import pandas as pd

type GroupKey = dict[str, object]  # the value of each grouping column

PROBLEM_COLUMNS = ("job", "part", "dataset", "features", "task", "model", "caveat")


def group_rows(table: pd.DataFrame, columns: Sequence[str]) -> Iterator[tuple[GroupKey, pd.DataFrame]]:
    """Yield the key and the rows of each combination of values in `columns`.

    Columns that `table` lacks are ignored. Rows with a missing value form a group too, whose key omits that column.
    """
    existing_columns = [column for column in columns if column in table]
    if not existing_columns:
        if len(table):
            yield {}, table
        return
    for values, rows in table.groupby(existing_columns, sort=False, dropna=False):
        items = zip(existing_columns, values, strict=True)
        yield {column: value for column, value in items if not pd.isna(value)}, rows


def group_by_problem(table: pd.DataFrame, ignored_columns: Sequence[str] = ()) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the title and the rows of each problem, without the columns that its rows leave empty.

    A problem is a combination of values in `PROBLEM_COLUMNS`, apart from `ignored_columns`. Its title includes any
    caveat, and includes the job only if the other columns do not distinguish all problems.
    """
    columns = [column for column in PROBLEM_COLUMNS if column not in ignored_columns]
    problems = list(group_rows(table, columns))
    problems_across_jobs = list(group_rows(table, [column for column in columns if column != "job"]))
    include_job = len(problems) > len(problems_across_jobs)
    for key, rows in problems:
        yield _format_problem_title(key, include_job), rows.dropna(axis=1, how="all")


def _format_problem_title(key: GroupKey, include_job: bool) -> str:
    title = str(key["dataset"])
    if "caveat" in key:
        title += f" ({key['caveat']})"
    if key.get("task", "labels") != "labels":
        title += f", {key['task']}"
    if key.get("features", "identity") != "identity":
        title += f", {key['features']} features"
    if "model" in key:
        title += f", {key['model']}"
    if include_job and "job" in key:
        title += f", {key['job']}"
    return title
