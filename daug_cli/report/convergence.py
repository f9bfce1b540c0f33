"""The gap between theory and a single draw, against n and against λ, with fitted slopes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_display_setting, format_display_title, format_method_name
from daug_cli.report.grouping import group_by_problem, group_rows
from daug_cli.report.labels import format_setting, get_axis_label
from daug_cli.report.log_axis import apply_log_scale
from daug_cli.report.page import add_panel_letters, create_panel_grid
from daug_cli.report.ridge_rows import pair_with_simulation, select_unmerged_ridge_rows
from daug_cli.report.style import Plot, format_numbered_name, get_scheme_style, set_figure_title

X_LABELS = {"n": "training rows n", "ridge": get_axis_label("ridge")}


def report_convergence(results: Results) -> Iterator[Plot | str]:
    """Yield the slopes and the figure of `plot.kind=convergence` for each problem. Its parts differ in n."""
    if results.plot.kind != "convergence":
        return
    problems = group_by_problem(select_unmerged_ridge_rows(results), ignored_columns=["part"])
    for index, (title, rows) in enumerate(problems):
        pairs = pair_with_simulation(rows, "equivalent", results.swept_columns)
        if pairs.empty or "risk_se" not in pairs:
            yield "The convergence figure needs estimator=[equivalent,monte_carlo] and at least two trials."
            return
        pairs["gap"] = _compute_single_draw_gaps(pairs)

        figure, grid = create_panel_grid(1, 2, 2.6)
        size_axes, ridge_axes = grid[0]
        ridges = np.sort(pairs.ridge.unique())
        median_ridge = ridges[len(ridges) // 2]
        yield from _draw_panel(size_axes, pairs, x_column="n", fixed_column="ridge", fixed_value=median_ridge)
        yield from _draw_panel(ridge_axes, pairs, x_column="ridge", fixed_column="n", fixed_value=pairs.n.max())
        add_panel_letters(grid.flat)
        aspect_ratio = format_display_setting("aspect_ratio", pairs.aspect_ratio.iloc[0])
        details = f"{format_display_title(title)}, {aspect_ratio}, {pairs.trials.min():.0f} trials"
        set_figure_title(figure, f"Theory against one draw: {details}")
        yield Plot(format_numbered_name("convergence", index), figure)


def _compute_single_draw_gaps(pairs: pd.DataFrame) -> pd.Series:
    """Return the root mean square of (one draw - theory), shape (pairs,).

    The mean square is the squared offset of the draws' mean plus the draws' variance.
    """
    squared_offsets = (pairs.risk - pairs.predicted_risk) ** 2
    draw_variances = (pairs.trials - 1) * pairs.risk_se**2
    return np.sqrt(squared_offsets + draw_variances)


def _draw_panel(axes: Axes, pairs: pd.DataFrame, x_column: str, fixed_column: str, fixed_value: float) -> list[str]:
    """Draw each scheme's gap against `x_column`, with a fitted power law, and return a line of text for each slope."""
    shown_pairs = pairs[pairs[fixed_column] == fixed_value]
    fixed_setting = format_setting(fixed_column, fixed_value)
    lines = []
    for key, scheme_pairs in group_rows(shown_pairs, ["augment"]):
        gaps = scheme_pairs.groupby(x_column).gap.mean()
        scheme = str(key["augment"])
        colour, marker = get_scheme_style(scheme)
        label = format_method_name(scheme)
        if len(gaps) > 1:
            slope, intercept = np.polyfit(np.log(gaps.index), np.log(gaps), 1)
            axes.plot(gaps.index, np.exp(intercept) * gaps.index**slope, color=colour, linewidth=0.9)
            label += f", slope {slope:+.2f}"
            lines.append(f"Gap against {x_column} at {fixed_setting}: {scheme}, slope {slope:+.2f}")
        axes.plot(gaps.index, gaps, marker, color=colour, label=label)
    axes.set(
        title=format_display_setting(fixed_column, fixed_value), xlabel=X_LABELS[x_column], ylabel="RMS gap in risk"
    )
    apply_log_scale(axes, "x", shown_pairs[x_column], force=True)
    apply_log_scale(axes, "y", shown_pairs.gap, force=True)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25))
    return lines
