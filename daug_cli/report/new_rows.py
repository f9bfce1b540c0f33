"""The figure of `daug augment --report`: each column's distribution in the real rows and in the new ones."""

import math
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from scipy.stats import ks_2samp

from daug_cli.core.files import write_atomically
from daug_cli.data.schema import CategoryField, DateField, Field, Schema, convert_to_datetimes
from daug_cli.report.style import STYLE, add_shared_legend, create_panels, set_figure_title

MAX_PANEL_COUNT = 16
MAX_PANELS_PER_ROW = 4
MAX_BAR_COUNT = 8
BAR_WIDTH = 0.4
HISTOGRAM_BIN_COUNT = 20
MAX_TITLE_LENGTH = 28
MAX_LABEL_LENGTH = 14
MAX_UNROTATED_CHARACTER_COUNT = 24  # in all the tick labels of a panel
REAL_COLOUR = "#999999"
NEW_COLOUR = "#D55E00"


def save_distribution_figure(
    schema: Schema, real_cells: np.ndarray, new_cells: np.ndarray, title: str, path: Path
) -> None:
    """Draw all columns of `real_cells` and `new_cells`, each (rows, columns), or those that differ most."""
    distances = np.array(list(map(_compute_distribution_distance, real_cells.T, new_cells.T, strict=True)))
    column_indices = np.sort(np.argsort(-distances, kind="stable")[:MAX_PANEL_COUNT])
    if len(column_indices) < len(distances):
        title += f"; the {len(column_indices)} of {len(distances):,} columns that differ most"
    with matplotlib.rc_context(STYLE):
        panel_count = len(column_indices)
        panels_per_row = min(panel_count, MAX_PANELS_PER_ROW)
        figure, grid = create_panels(math.ceil(panel_count / panels_per_row), panels_per_row, (2.5, 1.9))
        for axes, index in zip(grid.flat[:panel_count], column_indices, strict=True):
            _draw_column(axes, schema.fields[index], real_cells[:, index], new_cells[:, index])
        for unused_axes in grid.flat[panel_count:]:
            unused_axes.remove()
        figure.supylabel("share of the rows that have a value", fontsize=9)
        add_shared_legend(figure)
        set_figure_title(figure, title)
        with write_atomically(path) as temporary_path:
            figure.savefig(temporary_path)


def _compute_distribution_distance(real_column: np.ndarray, new_column: np.ndarray) -> float:
    """Return the Kolmogorov-Smirnov statistic of two columns, each (rows,). A missing value sorts last."""
    real_values = np.nan_to_num(real_column, nan=np.inf)
    new_values = np.nan_to_num(new_column, nan=np.inf)
    return float(ks_2samp(real_values, new_values, method="asymp").statistic)


def _draw_column(axes: Axes, field: Field, real_column: np.ndarray, new_column: np.ndarray) -> None:
    real_values = real_column[np.isfinite(real_column)]
    new_values = new_column[np.isfinite(new_column)]
    if isinstance(field, CategoryField) or len(np.unique(real_values)) <= MAX_BAR_COUNT:
        _draw_bars(axes, field, real_values, new_values)
    else:
        _draw_histogram(axes, field, real_values, new_values)
    axes.set_title(field.name[:MAX_TITLE_LENGTH])


def _draw_bars(axes: Axes, field: Field, real_values: np.ndarray, new_values: np.ndarray) -> None:
    """Draw a pair of bars for each of the most frequent real values."""
    distinct_values, counts = np.unique(real_values, return_counts=True)
    shown_values = np.sort(distinct_values[np.argsort(-counts, kind="stable")[:MAX_BAR_COUNT]])
    positions = np.arange(len(shown_values))
    real_frequencies = _compute_frequencies(real_values, shown_values)
    new_frequencies = _compute_frequencies(new_values, shown_values)
    axes.bar(positions - BAR_WIDTH / 2, real_frequencies, BAR_WIDTH, color=REAL_COLOUR, label="real")
    axes.bar(positions + BAR_WIDTH / 2, new_frequencies, BAR_WIDTH, color=NEW_COLOUR, label="new")

    labels = [_format_bar_label(field, value) for value in shown_values]
    truncated_labels = [label[:MAX_LABEL_LENGTH] or "(blank)" for label in labels]
    if sum(map(len, labels)) > MAX_UNROTATED_CHARACTER_COUNT:
        axes.set_xticks(positions, truncated_labels, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(positions, truncated_labels)


def _compute_frequencies(values: np.ndarray, shown_values: np.ndarray) -> list[float]:
    """Return the fraction of `values` that equals each of `shown_values`, or 0 if `values` is empty."""
    return [np.count_nonzero(values == shown_value) / max(len(values), 1) for shown_value in shown_values]


def _format_bar_label(field: Field, value: float) -> str:
    if isinstance(field, CategoryField):
        return str(field.levels[int(value)])
    return field.format_value(value)


def _draw_histogram(axes: Axes, field: Field, real_values: np.ndarray, new_values: np.ndarray) -> None:
    edges = np.linspace(real_values.min(), real_values.max(), HISTOGRAM_BIN_COUNT + 1)
    positions = convert_to_datetimes(edges) if isinstance(field, DateField) else edges
    real_counts, _ = np.histogram(real_values, edges)
    new_counts, _ = np.histogram(new_values, edges)
    axes.stairs(real_counts / len(real_values), positions, fill=True, color=REAL_COLOUR, label="real")
    axes.stairs(new_counts / max(len(new_values), 1), positions, color=NEW_COLOUR, linewidth=1.4, label="new")
    if isinstance(field, DateField):
        end_dates = convert_to_datetimes(edges[[0, -1]])
        axes.set_xticks(end_dates, np.datetime_as_string(end_dates, "D"))
