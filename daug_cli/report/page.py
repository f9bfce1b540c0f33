"""The layout of a run's figures for print. All have the width `plot.width`, which Matplotlib's settings carry."""

import math
import textwrap
from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from daug_cli.experiment.plot_settings import PlotSettings
from daug_cli.report.style import STYLE, VERTICAL_MARGIN_INCHES, count_line_characters

MAX_HEIGHT_INCHES = 9
MIN_PANEL_WIDTH_IN_FONT_SIZES = 15
POINTS_PER_INCH = 72
TITLE_WIDTH_FRACTION = 0.85  # of a panel's column; the rest is for its axis labels
SYMBOL_FONT = "DejaVu Sans"  # for the glyphs that another font lacks


def build_page_style(plot: PlotSettings) -> dict[Any, Any]:
    """Return the Matplotlib settings under which the functions here are called."""
    return {
        **STYLE,
        "figure.figsize": (plot.width, MAX_HEIGHT_INCHES),
        "font.family": [plot.font, SYMBOL_FONT],
        "font.size": plot.font_size,
        "axes.titlesize": plot.font_size,
        "figure.titlesize": plot.font_size + 1,
        "lines.linewidth": 1.2,
        "lines.markersize": 3,
        "savefig.dpi": 200,
    }


def get_page_width() -> float:
    """Return the width of every figure, in inches."""
    return matplotlib.rcParams["figure.figsize"][0]


def count_fitting_columns(max_column_count: int) -> int:
    """Return how many panels, at most `max_column_count`, are legible side by side."""
    min_width = MIN_PANEL_WIDTH_IN_FONT_SIZES * matplotlib.rcParams["font.size"] / POINTS_PER_INCH
    return max(1, min(max_column_count, int(get_page_width() / min_width)))


def create_page_figure(height: float) -> Figure:
    """Return an empty figure with `height` inches for its panels."""
    return Figure((get_page_width(), height + VERTICAL_MARGIN_INCHES), layout="constrained")


def create_wrapped_panels(panel_count: int, max_column_count: int, panel_height: float) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `panel_count` axes, in row-major order."""
    column_count = count_fitting_columns(min(panel_count, max_column_count))
    row_count = math.ceil(panel_count / column_count)
    figure = create_page_figure(row_count * panel_height)
    grid = figure.add_gridspec(row_count, column_count)
    return figure, [figure.add_subplot(grid[index]) for index in range(panel_count)]


def create_panel_grid(row_count: int, column_count: int, panel_height: float) -> tuple[Figure, np.ndarray]:
    """Return a figure and its axes, (row_count, column_count). If a row does not fit, all are in one column."""
    is_fitting = count_fitting_columns(column_count) == column_count
    figure, panels = create_wrapped_panels(row_count * column_count, column_count if is_fitting else 1, panel_height)
    return figure, np.array(panels).reshape(row_count, column_count)


def add_panel_letters(panels: Iterable[Axes], width_fraction: float = TITLE_WIDTH_FRACTION) -> None:
    """Align the titles of `panels` left, wrap them, and start them with (a), (b) and so on if there are several."""
    panels = list(panels)
    for index, axes in enumerate(panels):
        title = axes.get_title()
        if len(panels) > 1:
            repeat_count, letter_index = divmod(index, len(ascii_lowercase))
            title = f"({ascii_lowercase[letter_index] * (repeat_count + 1)}) {title}"
        grid = axes.get_gridspec()
        assert grid is not None
        line_length = count_line_characters(width_fraction * get_page_width() / grid.ncols, "axes.titlesize")
        axes.set_title("")
        axes.set_title("\n".join(textwrap.fill(line, line_length) for line in title.split("\n")), loc="left")
