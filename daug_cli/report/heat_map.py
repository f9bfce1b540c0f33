"""Each scheme's gain over no augmentation, by ridge and aspect ratio, with the best ridge marked at each ratio."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_display_title, format_method_name
from daug_cli.report.grouping import group_by_problem, group_rows
from daug_cli.report.labels import get_axis_label
from daug_cli.report.log_axis import create_plain_formatter, format_tick
from daug_cli.report.page import add_panel_letters, create_wrapped_panels
from daug_cli.report.ridge_rows import ESTIMATOR_LABELS, list_varying_axes, select_ridge_rows
from daug_cli.report.style import (
    DIVERGING_COLOUR_MAP,
    Plot,
    add_shared_legend,
    format_numbered_name,
    set_figure_title,
)

HEAT_MAP_AXES = ("ridge", "aspect_ratio")
MAX_PANEL_COUNT = 12
MAX_COLUMN_COUNT = 3
MAX_TICK_COUNT = 5
MIN_DISPLAYED_RISK = 1e-12  # the colour scale of risks is logarithmic
MAX_DENSE_TICK_RATIO = 30  # of the largest risk to the smallest
GAIN_LIMIT_RANGE = (1, 100)  # in per cent, of the ends of the colour scale


def report_heat_maps(results: Results) -> Iterator[Plot]:
    """Yield a figure for each problem in which both the ridge and the aspect ratio vary."""
    if results.plot.kind == "claims":
        return
    for index, (title, rows) in enumerate(group_by_problem(select_ridge_rows(results))):
        varying_axes = list_varying_axes(rows, results.swept_columns)
        if set(HEAT_MAP_AXES) <= set(varying_axes):
            setting_columns = [column for column in varying_axes if column not in HEAT_MAP_AXES]
            yield Plot(format_numbered_name("heat_map", index), _draw_figure(title, rows, setting_columns))


def _pivot_risks(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.pivot_table(values="risk", index="ridge", columns="aspect_ratio")


def _draw_figure(title: str, problem_rows: pd.DataFrame, setting_columns: Sequence[str]) -> Figure:
    """Draw the first estimator, with a panel for each scheme and each combination of `setting_columns`.

    Unless the run has both `none` and another scheme, the panels show risks.
    """
    estimator = problem_rows.estimator.iloc[0]
    rows = problem_rows[problem_rows.estimator == estimator]
    is_baseline = rows.augment == "none"
    shows_gains = is_baseline.any() and not is_baseline.all()
    groups = list(group_rows(rows[~is_baseline] if shows_gains else rows, ["augment", *setting_columns]))
    shown_groups = groups[:MAX_PANEL_COUNT]
    figure, panels = create_wrapped_panels(len(shown_groups), MAX_COLUMN_COUNT, 2.3)
    risk_grids = [_pivot_risks(panel_rows) for _, panel_rows in shown_groups]
    if shows_gains:
        _draw_gains(figure, panels, risk_grids, _pivot_risks(rows[is_baseline]))
    else:
        _draw_risks(figure, panels, risk_grids)
    for axes, risks, (key, _) in zip(panels, risk_grids, shown_groups, strict=True):
        _mark_best_ridges(axes, risks)
        axes.set(title=format_method_name(str(key.pop("augment")), key))
    add_panel_letters(panels)

    title = f"{format_display_title(title)}: {ESTIMATOR_LABELS.get(estimator, estimator)}"
    if len(shown_groups) < len(groups):
        title += f" (the first {len(shown_groups)} of {len(groups)} settings)"
    set_figure_title(figure, title)
    add_shared_legend(figure)
    return figure


def _draw_gains(
    figure: Figure, panels: Sequence[Axes], risk_grids: Sequence[pd.DataFrame], baseline_risks: pd.DataFrame
) -> None:
    gain_grids = [100 * (1 - risks / baseline_risks) for risks in risk_grids]
    largest_gain = np.nanmax(np.abs(gain_grids), initial=0)
    limit = np.clip(largest_gain, *GAIN_LIMIT_RANGE)
    for axes, gains in zip(panels, gain_grids, strict=True):
        image = axes.imshow(gains, DIVERGING_COLOUR_MAP, Normalize(-limit, limit), origin="lower", aspect="auto")
        best_indices = np.nanargmin(baseline_risks, axis=0)
        axes.plot(best_indices, "ko", fillstyle="none", markersize=8, label="best λ without augmentation")
    extend = "min" if largest_gain > limit else "neither"
    figure.colorbar(image, ax=panels, label="risk saved at the same λ, %", extend=extend)


def _draw_risks(figure: Figure, panels: Sequence[Axes], risk_grids: Sequence[pd.DataFrame]) -> None:
    min_risk = max(np.nanmin(risk_grids), MIN_DISPLAYED_RISK)
    max_risk = max(np.nanmax(risk_grids), MIN_DISPLAYED_RISK)
    for axes, risks in zip(panels, risk_grids, strict=True):
        image = axes.imshow(risks, "viridis_r", LogNorm(min_risk, max_risk), origin="lower", aspect="auto")
    tick_multiples = (1, 1.5, 2, 3, 5, 7) if max_risk < MAX_DENSE_TICK_RATIO * min_risk else (1,)
    colour_bar = figure.colorbar(
        image, ax=panels, label="risk", ticks=LogLocator(subs=tick_multiples), format=create_plain_formatter()
    )
    colour_bar.ax.yaxis.set_minor_formatter(NullFormatter())


def _mark_best_ridges(axes: Axes, risks: pd.DataFrame) -> None:
    """Mark each column's lowest of `risks`, (ridges, aspect ratios), and label the axes."""
    best_indices = np.nanargmin(risks, axis=0)
    axes.plot(best_indices, "k*", markersize=4.5, label="best λ")
    _set_ticks(axes.xaxis, risks.columns)
    _set_ticks(axes.yaxis, risks.index)
    axes.set(xlabel=get_axis_label("aspect_ratio"), ylabel=get_axis_label("ridge"))


def _set_ticks(axis: Axis, values: pd.Index) -> None:
    step = math.ceil(len(values) / MAX_TICK_COUNT)
    axis.set_ticks(range(0, len(values), step), [format_tick(float(f"{value:.2g}")) for value in values[::step]])
