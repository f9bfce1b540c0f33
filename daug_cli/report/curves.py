"""Ridge results against the grid's longest axis: theory as lines, simulation as points with error bars."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import (
    format_display_setting,
    format_display_title,
    format_display_value,
    format_method_name,
)
from daug_cli.report.grouping import GroupKey, group_by_problem, group_rows
from daug_cli.report.labels import get_axis_label
from daug_cli.report.log_axis import apply_log_scale
from daug_cli.report.page import add_panel_letters, create_panel_grid
from daug_cli.report.ridge_rows import (
    ESTIMATOR_LABELS,
    GRID_AXES,
    THEORY_ESTIMATORS,
    format_trial_counts,
    list_population_notes,
    list_varying_axes,
    select_ridge_rows,
)
from daug_cli.report.seeds import count_seeds
from daug_cli.report.style import (
    Plot,
    add_shared_legend,
    count_line_characters,
    format_numbered_name,
    get_scheme_style,
    set_figure_title,
)

LINEAR_AXES = ("alpha", "keep")
ERROR_BAR_STANDARD_ERROR_COUNT = 2
AXIS_LABEL_WIDTH_INCHES = 0.5
PANEL_HEIGHT_INCHES = 2.05
MAX_SHADE_COUNT = 6
SHADE_RANGE = (-0.55, 0.5)  # a negative shade is the fraction of white in a colour, and a positive one that of black
PANEL_ROWS_PER_FIGURE = 4
MAX_PANEL_ROWS_PER_PROBLEM = 8

type Colour = str | tuple[float, float, float]


@dataclass(frozen=True)
class _PanelRow:
    """The results that one row of panels shows, with a panel for each metric."""

    title: str
    rows: pd.DataFrame
    x_column: str
    shade_column: str | None  # its values are drawn as shades of the scheme's colour


@dataclass(frozen=True)
class _Curve:
    """The rows of all estimators for one legend entry: a scheme, or one shade of it."""

    label: str
    colour: Colour
    marker: str
    rows: pd.DataFrame


def report_curves(results: Results) -> Iterator[Plot]:
    """Yield the figures of `plot.kind=curves`."""
    table = select_ridge_rows(results)
    if table.empty or results.plot.kind != "curves":
        return
    metrics = [metric for metric in results.plot.metrics if metric in table] or ["risk"]
    panel_rows: list[_PanelRow] = []
    for title, rows in group_by_problem(table):
        panel_rows += _plan_panel_rows(format_display_title(title), rows, results.swept_columns)
    for index, page in enumerate(itertools.batched(panel_rows, PANEL_ROWS_PER_FIGURE, strict=False)):
        has_row_titles = len(panel_rows) > 1 or results.plot.title != ""
        figure = _draw_figure(page, metrics, table, has_row_titles)
        if notes := list_population_notes(results):
            set_figure_title(figure, f"Note: {notes[0].partition(':')[0]}")
        yield Plot(format_numbered_name("risk", index), figure)


def _plan_panel_rows(title: str, rows: pd.DataFrame, swept_columns: Sequence[str]) -> Iterator[_PanelRow]:
    """Assign the varying axes of one problem to the x axis, to shades, and to evenly spaced rows of panels."""
    x_column, *slice_columns = list_varying_axes(rows, swept_columns) or ["aspect_ratio"]
    augmented_rows = rows[rows.augment != "none"]
    has_several_schemes = augmented_rows.augment.nunique() > 1
    shade_column = None
    if slice_columns and not has_several_schemes and rows[slice_columns[0]].nunique() <= MAX_SHADE_COUNT:
        shade_column = slice_columns.pop(0)

    title_rows = rows if augmented_rows.empty else augmented_rows
    fixed_settings = [format_display_setting("p", int(rows.p.iloc[0]))]
    for column in GRID_AXES:
        if column != x_column and title_rows[column].nunique() == 1:
            fixed_settings.append(format_display_setting(column, title_rows[column].iloc[0]))

    slices = list(_slice_rows(rows, slice_columns))
    shown_indices = np.linspace(0, len(slices) - 1, MAX_PANEL_ROWS_PER_PROBLEM).round().astype(int)
    for index in np.unique(shown_indices):
        key, slice_rows = slices[index]
        settings = ", ".join(fixed_settings + [format_display_setting(*setting) for setting in key.items()])
        yield _PanelRow(f"{title}: {settings}", slice_rows, x_column, shade_column)


def _slice_rows(rows: pd.DataFrame, columns: Sequence[str]) -> Iterator[tuple[GroupKey, pd.DataFrame]]:
    """Yield the rows at each combination of values in `columns`. A scheme with one value in a column matches all."""
    is_varying = {column: rows.groupby("augment")[column].transform("nunique") > 1 for column in columns}
    value_lists = [rows[column][is_varying[column]].unique() for column in columns]
    for values in itertools.product(*value_lists):
        key = dict(zip(columns, values, strict=True))
        is_selected = pd.Series(True, index=rows.index)
        for column, value in key.items():
            is_selected &= (rows[column] == value) | ~is_varying[column]
        yield key, rows[is_selected]


def _draw_figure(
    panel_rows: Sequence[_PanelRow], metrics: Sequence[str], table: pd.DataFrame, has_row_titles: bool
) -> Figure:
    """Draw `panel_rows`, with a legend of the estimators in `table`, which has the rows of all problems."""
    figure, grid = create_panel_grid(len(panel_rows), len(metrics), PANEL_HEIGHT_INCHES)
    for panel_row, panels in zip(panel_rows, grid, strict=True):
        # A problem lacks the column of a metric that only other problems report.
        padded_row = replace(panel_row, rows=panel_row.rows.reindex(columns=table.columns))
        for axes, metric in zip(panels, metrics, strict=True):
            _draw_panel(axes, padded_row, metric)
    add_panel_letters(grid.flat)
    if has_row_titles:
        for panel_row, axes in zip(panel_rows, grid[:, 0], strict=True):
            _add_row_title(axes, panel_row.title, figure.get_figwidth())
    add_shared_legend(figure, [_create_legend_handle(estimator, table) for estimator in table.estimator.unique()])
    return figure


def _add_row_title(axes: Axes, title: str, figure_width: float) -> None:
    """Write `title` above the letter of a row's first panel. It may be wider than the panel, so it is no axes title."""
    lines = textwrap.wrap(title, count_line_characters(figure_width - AXIS_LABEL_WIDTH_INCHES, "font.size"))
    letter = axes.set_title("\n" * len(lines) + axes.get_title("left"), loc="left")
    axes.annotate("\n".join(lines), (0, 1), xycoords=letter, verticalalignment="top", in_layout=False)


def _draw_panel(axes: Axes, panel_row: _PanelRow, metric: str) -> None:
    x_column = panel_row.x_column
    x_values, categories = _select_x_values(panel_row)
    for curve in _split_into_curves(panel_row):
        axes.plot([], [], color=curve.colour, marker=curve.marker, label=curve.label)
        sorted_rows = curve.rows.dropna(subset=metric).sort_values(x_column)
        for key, rows in group_rows(sorted_rows, ["estimator"]):
            estimator = str(key["estimator"])
            is_constant_in_x = rows[x_column].nunique() < 2 and x_values.nunique() >= 2
            if not is_constant_in_x:
                x = rows[x_column].map(categories.index) if categories else rows[x_column]
                _draw_estimates(axes, curve, estimator, x, rows, metric)
            else:
                _draw_constant(axes, curve, estimator, rows.iloc[0], metric)
    if categories:
        axes.set_xticks(range(len(categories)), [format_display_value(category) for category in categories])
    elif x_column not in LINEAR_AXES:
        apply_log_scale(axes, "x", x_values)
    apply_log_scale(axes, "y", panel_row.rows[metric])
    axes.set(xlabel=get_axis_label(x_column), ylabel=get_axis_label(metric))


def _select_x_values(panel_row: _PanelRow) -> tuple[pd.Series, list[object]]:
    """Return the values on the x axis and, if they are not all finite numbers, the categories that it shows."""
    x_values = panel_row.rows[panel_row.x_column].dropna()
    if panel_row.x_column == "copies":
        # An infinite copy count in the rows of `none` alone does not make the axis categorical.
        is_finite = np.isfinite(x_values)
        if is_finite[panel_row.rows.augment != "none"].all():
            return x_values[is_finite], []
    if pd.api.types.is_any_real_numeric_dtype(x_values) and np.isfinite(x_values).all():
        return x_values, []
    return x_values, sorted(x_values.unique())


def _split_into_curves(panel_row: _PanelRow) -> Iterator[_Curve]:
    shade_column = panel_row.shade_column
    for scheme, scheme_rows in panel_row.rows.groupby("augment", sort=False):
        colour, marker = get_scheme_style(str(scheme))
        if shade_column is None or scheme_rows[shade_column].nunique() < 2:
            yield _Curve(format_method_name(str(scheme)), colour, marker, scheme_rows)
            continue
        shade_groups = scheme_rows.groupby(shade_column)
        shades = np.linspace(*SHADE_RANGE, len(shade_groups))
        for shade, (value, rows) in zip(shades, shade_groups, strict=True):
            label = format_method_name(str(scheme), {shade_column: value})
            yield _Curve(label, _shade_colour(colour, shade), marker, rows)


def _shade_colour(colour: str, shade: float) -> Colour:
    white_fraction = max(-shade, 0)
    red, green, blue = np.array(to_rgb(colour)) * (1 - abs(shade)) + white_fraction
    return red, green, blue


def _select_line_style(estimator: str, rows: pd.DataFrame) -> Literal["-", "--", ":"]:
    """Return the style of a theory in `rows`. The paper's formula is dashed beside a more accurate theory."""
    theories = set(rows.estimator).intersection(THEORY_ESTIMATORS)
    if estimator == "equivalent" and len(theories) > 1:
        return "--"
    return ":" if estimator == "equivalent_local" and "equivalent_stratified" in theories else "-"


def _draw_estimates(axes: Axes, curve: _Curve, estimator: str, x: pd.Series, rows: pd.DataFrame, metric: str) -> None:
    """Draw the `metric` of one estimator's `rows` against `x`, shape (rows,), in the style of `curve`."""
    errors = ERROR_BAR_STANDARD_ERROR_COUNT * rows.get(f"{metric}_se", 0)
    if estimator in THEORY_ESTIMATORS:
        marker = "_" if len(rows) == 1 else ""  # a line through one point is invisible
        line_style = _select_line_style(estimator, curve.rows)
        axes.plot(x, rows[metric], line_style, color=curve.colour, marker=marker, markersize=14)
        if count_seeds(rows) > 1 and "monte_carlo" not in set(curve.rows.estimator):
            axes.fill_between(x, rows[metric] - errors, rows[metric] + errors, color=curve.colour, alpha=0.2, lw=0)
        return
    face_colour = curve.colour if estimator == "monte_carlo" else "white"
    axes.errorbar(
        x, rows[metric], errors, fmt=curve.marker, color=curve.colour, markerfacecolor=face_colour, elinewidth=0.8
    )


def _draw_constant(axes: Axes, curve: _Curve, estimator: str, row: pd.Series, metric: str) -> None:
    """Draw a `metric` that does not depend on x: a theory as a line, and an estimate as a band with a marker."""
    if estimator in THEORY_ESTIMATORS:
        axes.axhline(row[metric], color=curve.colour, linestyle=_select_line_style(estimator, curve.rows))
        return
    error = ERROR_BAR_STANDARD_ERROR_COUNT * np.nan_to_num(row.get(f"{metric}_se", 0))
    face_colour = curve.colour if estimator == "monte_carlo" else "white"
    axes.axhspan(row[metric] - error, row[metric] + error, color=curve.colour, alpha=0.12, linewidth=0)
    marker_style = {"marker": curve.marker, "markerfacecolor": face_colour, "linestyle": ""}
    axes.axhline(row[metric], 0.03, 0.97, color=curve.colour, **marker_style)


def _create_legend_handle(estimator: str, table: pd.DataFrame) -> Line2D:
    rows = table[table.estimator == estimator]
    label = ESTIMATOR_LABELS.get(estimator, estimator)
    if "form" in rows and (rows.form == "block").any():
        label += " or block form"
    has_band = count_seeds(rows) > 1 and "monte_carlo" not in set(table.estimator)
    if estimator in ("monte_carlo", "leave_one_out") or has_band:
        label += f" ± {ERROR_BAR_STANDARD_ERROR_COUNT} s.e."
    if trial_counts := format_trial_counts(rows):
        label += f" ({', '.join(trial_counts)})"
    if estimator in THEORY_ESTIMATORS:
        return Line2D([], [], color="grey", linestyle=_select_line_style(estimator, table), label=label)
    face_colour = "grey" if estimator == "monte_carlo" else "white"
    return Line2D([], [], color="grey", linestyle="", marker="o", markerfacecolor=face_colour, label=label)
