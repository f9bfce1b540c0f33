"""The table of a ridge run: each scheme's lowest risk at each aspect ratio, by simulation and by theory."""

import math
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_display_setting, format_display_title, format_method_name
from daug_cli.report.grouping import group_by_problem
from daug_cli.report.ridge_rows import (
    ESTIMATOR_LABELS,
    THEORY_ESTIMATORS,
    LowestRisk,
    find_lowest_risks,
    format_trial_counts,
    list_grid_columns,
    list_population_notes,
    select_estimator,
    select_ridge_rows,
)
from daug_cli.report.tables import ReportTable

SIGNIFICANT_DIGIT_COUNT = 4  # of a problem's smallest risk; the others have as many decimals
THEORY_HEADERS = {"equivalent": "theory"}  # the labels of the others include that word
CAPTION = (
    "Each scheme's lowest risk on the grid, ± one standard error, and the share saved against no augmentation at its "
    "own best λ on the grid. The leftmost estimator picks the lowest, on the same test data that scores it."
)


def report_risk_table(results: Results) -> Iterator[ReportTable]:
    """Yield the table, with a section for each problem."""
    if results.plot.kind == "claims":
        return
    table_rows: list[dict[str, str]] = []
    for title, rows in group_by_problem(select_ridge_rows(results)):
        table_rows += _build_problem_rows(format_display_title(title), rows, results.swept_columns)
    if table_rows:
        caption = " ".join([CAPTION, *(f"Note: {note}." for note in list_population_notes(results))])
        yield ReportTable("risk_table", pd.DataFrame(table_rows), caption, has_sections=True)


def _count_decimals(risk: float) -> int:
    """Return the number of decimals at which `risk` has `SIGNIFICANT_DIGIT_COUNT` digits."""
    if risk <= 0:
        return 0
    exponent = math.floor(math.log10(risk))
    return max(0, SIGNIFICANT_DIGIT_COUNT - 1 - exponent)


def _build_problem_rows(title: str, rows: pd.DataFrame, swept_columns: Sequence[str]) -> Iterator[dict[str, str]]:
    estimator = select_estimator(rows)
    estimator_rows = rows[rows.estimator == estimator]
    lowest_risks = list(find_lowest_risks(estimator_rows, swept_columns))
    smallest_risk = min(lowest.row.risk for lowest in lowest_risks)
    decimal_count = _count_decimals(smallest_risk)
    section = ", ".join([title, *rows.get("part", [])[:1], *format_trial_counts(estimator_rows)])
    best_theories = [name for name in THEORY_ESTIMATORS if name in set(rows.estimator)][:1]
    shown_estimators = dict.fromkeys([estimator, *best_theories, "leave_one_out"])
    for lowest in lowest_risks:
        cells = {
            "problem": section,
            "scheme": format_method_name(lowest.row.augment),
            "n": f"{lowest.row.n:,.0f}",
            "p/n": f"{lowest.row.aspect_ratio:.2f}",
            "best at": ", ".join(format_display_setting(*setting) for setting in lowest.tuned_settings.items()),
        }
        for row in _find_rows_at_point(rows, lowest, shown_estimators, swept_columns):
            header = THEORY_HEADERS.get(row.estimator) or ESTIMATOR_LABELS.get(row.estimator, row.estimator)
            cells[header] = f"{row.risk:.{decimal_count}f}"
            if pd.notna(row.get("risk_se")):
                cells[header] += f" ± {row.risk_se:.{decimal_count}f}"
        yield cells | {"saved": "" if lowest.saved_fraction is None else f"{lowest.saved_fraction:+z.1%}"}


def _find_rows_at_point(
    rows: pd.DataFrame, lowest: LowestRisk, estimators: Iterable[str], swept_columns: Sequence[str]
) -> list[pd.Series]:
    """Return the row of each of `estimators` that has one at the grid point of `lowest`."""
    point = lowest.row[list_grid_columns(rows, swept_columns)].dropna()
    point_rows = rows[(rows[point.index] == point).all(axis=1)]
    return [row for name in estimators for _, row in point_rows[point_rows.estimator == name].iterrows()]
