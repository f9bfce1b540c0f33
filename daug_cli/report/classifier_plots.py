"""A classifier run's figures: training curves, the forest plot, and gains along a sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from daug_cli.evaluation.intervals import DIVERGED_LOSS
from daug_cli.experiment.results import Results
from daug_cli.report.classifier_summary import MethodSummary, group_summaries, summarise_classifiers
from daug_cli.report.display_names import format_display_title, format_method_name, format_variant_label
from daug_cli.report.labels import get_axis_label
from daug_cli.report.log_axis import apply_log_scale
from daug_cli.report.page import add_panel_letters, create_panel_grid, create_wrapped_panels
from daug_cli.report.style import Plot, add_shared_legend, get_scheme_style, set_figure_title

GAIN_LABEL = "gain in accuracy, points"
GAIN_TITLE = "Gains over no augmentation, with 95% intervals"
LOG_AXIS_LABELS = {"rows": "real training rows", "amount": "rows added, as a share of the real ones"}
MAX_COLUMN_COUNT = 2
FOREST_TITLE_WIDTH_FRACTION = 0.65  # the names of the methods take the rest
MAX_TRAINING_PROBLEM_COUNT = 6
SERIES_OFFSET_FRACTION = 0.03  # of x, between adjacent series, so that their intervals do not overlap

type Histories = list[np.ndarray]  # for each stack of repeats, the loss and the accuracy: (epochs, 2, repeats)


@dataclass(frozen=True)
class _Sweep:
    """The summaries of one problem, and the column that is its x axis: `rows` or a swept setting."""

    x_column: str
    summaries: list[MethodSummary]


def report_classifier_plots(results: Results) -> Iterator[Plot]:
    """Yield the training curves, and each problem's gains: against a numeric axis if it has one, or as a forest."""
    summaries = summarise_classifiers(results)
    if not summaries:
        return
    histories_by_problem = _group_histories(results)
    if histories_by_problem:  # a plugin estimator need not save any
        yield Plot("training", _draw_training_curves(histories_by_problem))

    numeric_columns = [column for column in results.swept_columns if _is_numeric_setting(summaries, column)]
    summaries_with_gains = [summary for summary in summaries if np.isfinite(summary.accuracy.gain.mean)]
    forest_problems = []
    sweeps = []
    for problem in group_summaries(summaries_with_gains, lambda summary: (summary.problem, summary.part)):
        x_column = _select_x_column(problem, numeric_columns)
        if x_column is None:
            forest_problems.append(problem)
        else:
            sweeps.append(_Sweep(x_column, problem))
    if forest_problems:
        yield Plot("forest", _draw_forest(forest_problems))
    if sweeps:
        yield Plot("gains", _draw_sweeps(sweeps))


def _list_values(summaries: Sequence[MethodSummary], column: str) -> list[object]:
    """Return the value in `column`, which is `rows` or a swept setting, of each summary that has one."""
    if column == "rows":
        return [summary.row_count for summary in summaries]
    return [summary.swept[column] for summary in summaries if column in summary.swept]


def _is_numeric_setting(summaries: Sequence[MethodSummary], column: str) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in _list_values(summaries, column))


def _select_x_column(problem: Sequence[MethodSummary], numeric_columns: Sequence[str]) -> str | None:
    """Return `rows` if it varies, or else the only varying numeric setting if every method has it, or else None."""
    varying_columns = [column for column in ("rows", *numeric_columns) if len(set(_list_values(problem, column))) > 1]
    if "rows" in varying_columns:
        return "rows"
    if len(varying_columns) == 1 and all(varying_columns[0] in summary.swept for summary in problem):
        return varying_columns[0]
    return None


def _draw_forest(problems: Sequence[Sequence[MethodSummary]]) -> Figure:
    panel_height = 0.9 + 0.16 * max(map(len, problems))
    figure, panels = create_wrapped_panels(len(problems), MAX_COLUMN_COUNT, panel_height)
    for axes, summaries in zip(panels, problems, strict=True):
        axes.axvline(0, color=get_scheme_style("none").colour, linewidth=0.8)
        means, half_widths = _collect_gains(summaries)
        for index, summary in enumerate(summaries):
            colour, marker = get_scheme_style(summary.scheme)
            axes.errorbar(means[index], index, xerr=half_widths[index], color=colour, marker=marker, markersize=5)
        axes.set_yticks(range(len(summaries)), [summary.display_name for summary in summaries])
        axes.set(title=_format_panel_title(summaries), xlabel=GAIN_LABEL, ylim=(len(summaries) - 0.5, -0.5))
    add_panel_letters(panels, FOREST_TITLE_WIDTH_FRACTION)
    set_figure_title(figure, GAIN_TITLE)
    return figure


def _draw_sweeps(sweeps: Sequence[_Sweep]) -> Figure:
    figure, panels = create_wrapped_panels(len(sweeps), MAX_COLUMN_COUNT, 2.4)
    for axes, sweep in zip(panels, sweeps, strict=True):
        _draw_sweep(axes, sweep)
    add_panel_letters(panels)
    set_figure_title(figure, GAIN_TITLE)
    add_shared_legend(figure)
    return figure


def _draw_sweep(axes: Axes, sweep: _Sweep) -> None:
    def get_series_label(summary: MethodSummary) -> str:
        return summary.display_name if sweep.x_column == "rows" else format_method_name(summary.scheme)

    def collect_x_values(summaries: Sequence[MethodSummary]) -> np.ndarray:
        return np.array(_list_values(summaries, sweep.x_column), float)

    axes.axhline(0, color=get_scheme_style("none").colour, linewidth=0.8)
    all_series = group_summaries(sweep.summaries, get_series_label)
    centre_index = (len(all_series) - 1) / 2
    for index, series in enumerate(all_series):
        colour, marker = get_scheme_style(series[0].scheme)
        x = collect_x_values(series) * (1 + SERIES_OFFSET_FRACTION * (index - centre_index))
        means, half_widths = _collect_gains(series)
        label = get_series_label(series[0])
        axes.errorbar(x, means, half_widths, color=colour, marker=marker, elinewidth=0.7, label=label)
    apply_log_scale(axes, "x", collect_x_values(sweep.summaries), force=sweep.x_column in LOG_AXIS_LABELS)
    x_label = LOG_AXIS_LABELS.get(sweep.x_column, get_axis_label(sweep.x_column))
    axes.set(title=_format_panel_title(sweep.summaries), xlabel=x_label, ylabel=GAIN_LABEL)


def _collect_gains(summaries: Sequence[MethodSummary]) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean gains in accuracy and their half-widths, each (summaries,). Without an interval, it is 0."""
    means = np.array([summary.accuracy.gain.mean for summary in summaries])
    upper_bounds = np.array([summary.accuracy.gain.high for summary in summaries])
    return means, np.nan_to_num(upper_bounds - means)


def _format_panel_title(summaries: Sequence[MethodSummary]) -> str:
    first = summaries[0]
    details = []
    if all(summary.row_count == first.row_count for summary in summaries):
        details.append(f"{first.row_count:,} rows")
    if first.protocol != "paper" and first.repeat_count > 1:
        details.append(f"{first.repeat_count} repeats")
    else:
        details.append("one model")
    max_diverged_count = max(summary.diverged_count for summary in summaries)
    if max_diverged_count:
        details.append(f"up to {max_diverged_count} diverged")
    if first.reductions:
        details.append(f"cut to {first.reductions}")
    return f"{format_display_title(first.problem)}\n{', '.join(details)}"


def _group_histories(results: Results) -> dict[str, dict[str, Histories]]:
    """Return the training histories by problem title and method. An array's name is `title|method|first repeat`."""
    histories_by_problem: dict[str, dict[str, Histories]] = {}
    for arrays in results.select_arrays("training").values():
        for array_name, history in arrays.items():
            title, method, _ = array_name.rsplit("|", 2)
            histories_by_method = histories_by_problem.setdefault(title, {})
            histories_by_method.setdefault(method, []).append(history)
    return histories_by_problem


def _draw_training_curves(histories_by_problem: dict[str, dict[str, Histories]]) -> Figure:
    titles = list(histories_by_problem)[:MAX_TRAINING_PROBLEM_COUNT]
    figure, grid = create_panel_grid(len(titles), 2, 1.6)
    for (loss_axes, accuracy_axes), title in zip(grid, titles, strict=True):
        # Of a scheme with swept settings, only the last method is drawn.
        last_methods = {method.split()[0]: method for method in histories_by_problem[title]}
        for method in last_methods.values():
            history = _concatenate_converged_repeats(histories_by_problem[title][method])
            if history.size:
                losses, accuracies = history.mean(axis=2).T.astype(float)
                _draw_training_curve(loss_axes, losses, method)
                _draw_training_curve(accuracy_axes, 100 * accuracies, method)
        loss_axes.set(title=format_display_title(title), xlabel="epoch", ylabel="training loss")
        accuracy_axes.set(xlabel="epoch", ylabel="test accuracy, %")
    figure_title = "Training, as means over the repeats"
    if len(titles) < len(histories_by_problem):
        figure_title += f" (the first {len(titles)} problems)"
    add_panel_letters(grid.flat)
    set_figure_title(figure, figure_title)
    add_shared_legend(figure)
    return figure


def _concatenate_converged_repeats(histories: Histories) -> np.ndarray:
    """Return the repeats that did not diverge and have the first stack's epoch count, shape (epochs, 2, repeats)."""
    epoch_count = len(histories[0])
    history = np.concatenate([stack for stack in histories if len(stack) == epoch_count], axis=2)
    max_losses = history[:, 0].max(axis=0)
    return history[..., max_losses < DIVERGED_LOSS]


def _draw_training_curve(axes: Axes, values: np.ndarray, method: str) -> None:
    """Draw `values`, shape (epochs,)."""
    colour, marker = get_scheme_style(method.split()[0])
    epochs = np.arange(1, len(values) + 1)
    marker_spacing = 0.2 if len(values) > 1 else None  # a fraction of the panel's diagonal
    axes.plot(
        epochs,
        values,
        color=colour,
        linewidth=1,
        marker=marker,
        markevery=marker_spacing,
        label=format_variant_label(method),
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
