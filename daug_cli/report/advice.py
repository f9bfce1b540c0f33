"""The figure of `advise`: each strength's gain, and the baseline's learning curve with its forecast."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib.typing import RcKeyType

from daug_cli.advise.analysis import Analysis
from daug_cli.advise.candidates import BASELINE
from daug_cli.advise.forecast import Forecast, LearningCurve
from daug_cli.advise.selection import SearchResult
from daug_cli.evaluation.objectives import Objective
from daug_cli.report.advice_text import format_verdict_title
from daug_cli.report.style import STYLE, Plot, create_panels, get_scheme_style, set_figure_title

PANEL_WIDTH_INCHES = 4.6
MIN_PANEL_HEIGHT_INCHES = 3.0
ROW_HEIGHT_INCHES = 0.21
ERROR_BAR_STANDARD_ERRORS = 2
# The Unicode minus sign would need a second font subset in the PDF, which is slow to build.
ADVICE_STYLE: dict[RcKeyType, float | bool] = {**STYLE, "axes.unicode_minus": False}


def _draw_gains(axes: Axes, result: SearchResult) -> None:
    """Draw each family's best amount, in the order of evaluation within each scheme."""
    best_entries = {entry.evaluation.candidate.family: entry for entry in reversed(result.advice.ranking)}
    candidates = [evaluation.candidate for evaluation in result.evaluations if evaluation.candidate != BASELINE]
    scheme_names = [candidate.name for candidate in candidates]
    families = sorted(dict.fromkeys(item.family for item in candidates), key=lambda item: scheme_names.index(item.name))
    labels = []
    axes.axvline(0, color=get_scheme_style("none")[0], linewidth=0.8)
    for position, family in enumerate(families):
        entry = best_entries[family]
        candidate = entry.evaluation.candidate
        colour, marker = get_scheme_style(candidate.name)
        half_width = ERROR_BAR_STANDARD_ERRORS * entry.gain_error
        axes.errorbar(entry.gain, position, xerr=half_width, color=colour, marker=marker, markersize=5, elinewidth=1)
        labels.append(f"{family.label} ({candidate.role})" if candidate.role else family.label)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(
        title=f"In-sample gain ± {ERROR_BAR_STANDARD_ERRORS} standard errors",
        xlabel=result.search.scoring.objective.gain_unit,
        ylim=(len(labels) - 0.5, -0.5),
    )


def _draw_forecast(axes: Axes, curve: LearningCurve, forecast: Forecast, objective: Objective) -> None:
    convert_to_scores = np.vectorize(objective.convert_to_score)
    colour, marker = get_scheme_style("none")
    measured_scores = convert_to_scores(curve.row_losses @ curve.row_weights)
    axes.plot(curve.train_sizes, measured_scores, color=colour, marker=marker, label="cross-validated")
    row_counts = [point.row_count for point in forecast.risks]
    scores = convert_to_scores([point.risk for point in forecast.risks])
    bounds = np.sort(convert_to_scores([(point.low, point.high) for point in forecast.risks]))
    errors = abs(bounds.T - scores)
    forecast_colour = get_scheme_style("noise")[0]
    axes.errorbar(
        row_counts, scores, errors, fmt="s--", color=forecast_colour, elinewidth=1, label="forecast, 90% interval"
    )
    axes.set(
        title="The baseline with more real rows", xlabel="real training rows", ylabel=objective.label, xscale="log"
    )
    ticks = [round(curve.train_sizes[0]), round(curve.train_sizes[1]), *row_counts]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def draw_advice_figure(analysis: Analysis, title: str) -> Figure:
    """Return the figure, which has no learning curve if `analysis` has no forecast."""
    advice = analysis.result.advice
    family_count = len({entry.evaluation.candidate.family for entry in advice.ranking})
    panel_size = (PANEL_WIDTH_INCHES, max(MIN_PANEL_HEIGHT_INCHES, ROW_HEIGHT_INCHES * family_count))
    with matplotlib.rc_context(ADVICE_STYLE):
        figure, panels = create_panels(1, 2 if analysis.forecast else 1, panel_size)
        _draw_gains(panels[0, 0], analysis.result)
        if analysis.curve and analysis.forecast:
            _draw_forecast(panels[0, 1], analysis.curve, analysis.forecast, analysis.result.search.scoring.objective)
        set_figure_title(figure, format_verdict_title(title, advice))
    return figure


def save_advice_figure(analysis: Analysis, title: str, output_directory: Path) -> None:
    """Save the figure as advice.png and advice.pdf."""
    with matplotlib.rc_context(ADVICE_STYLE):
        Plot("advice", draw_advice_figure(analysis, title)).save(output_directory)
