"""The figures of the PNL paper's synthetic studies."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from daug_cli.experiment.results import Results
from daug_cli.report.page import (
    add_panel_letters,
    create_page_figure,
    create_panel_grid,
    get_page_width,
)
from daug_cli.report.style import Plot, add_shared_legend, set_figure_title

STUDY_LABELS = {  # the title and the label of the x axis
    "strength": ("Interaction", "strength a"),
    "interpolation": ("Interpolants, 1-body fit", "position along the path"),
    "order": ("As 7×2×2×7×2×2", "order ℓ"),
}
METRIC_LABELS = {"mse": "mean squared error", "kl": "KL divergence"}
ORANGE = "#D55E00"
BLUE = "#0072B2"
LIGHT_GREY = "#BBBBBB"
SERIES_STYLES = ((ORANGE, "o-"), (BLUE, "s--"))  # the colour and the format of each study's two series
TIME_SERIES_START_INDEX = 600
MAX_MATRIX_SIDE_INCHES = 1.1
MATRIX_WIDTH_FRACTION = 0.8  # of the page; the rest is for labels and colour bars


def report_energy(results: Results) -> Iterator[Plot | str]:
    """Yield five figures, and the mean errors along the interpolation paths, for each job."""
    for job_label, arrays in results.select_arrays("energy").items():
        rows = results.select_rows("energy")
        if "job" in rows:
            rows = rows[rows.job == job_label]
        interpolation_rows = rows[rows.study == "interpolation"]
        strengths = rows.x[rows.study == "strength"].unique()
        positions = interpolation_rows.x.unique()
        yield Plot(f"strength {job_label}", _draw_strengths(arrays["strength"], strengths))
        yield Plot(f"interpolation {job_label}", _draw_interpolations(arrays["interpolation"], positions))
        yield Plot(f"separability {job_label}", _draw_separability(arrays["separability"]))
        series_fits = arrays.get("time_series", arrays["separability"][:, 1])  # in format 1 the array is optional
        yield Plot(f"time_series {job_label}", _draw_time_series(series_fits))
        yield Plot(f"errors {job_label}", _draw_errors(rows))
        for series_name, series_rows in interpolation_rows.groupby("series", sort=False):
            errors = f"MSE {series_rows.mse.mean():.4g}, KL {series_rows.kl.mean():.4g}"
            yield f"Mean interaction energy along the path {series_name}: {errors}"


def _draw_strengths(fits: np.ndarray, strengths: np.ndarray) -> Figure:
    """Draw `fits`, (3, strengths, height, width), as `_draw_fits` does."""
    return _draw_fits(fits, [f"a = {strength:g}" for strength in strengths], "Interaction strength")


def _draw_separability(fits: np.ndarray) -> Figure:
    """Draw `fits`, (3, 2, height, width), of a separable and a non-separable matrix, relative to their maxima."""
    maxima = fits[0].max(axis=(1, 2), keepdims=True)
    title = "Separable against not, as shares of the maximum"
    return _draw_fits(fits / maxima, ["separable", "non-separable"], title)


def _draw_interpolations(paths: np.ndarray, positions: np.ndarray) -> Figure:
    """Draw `paths`, (2, positions, height, width): the interpolants in θ, and those in pixels."""
    theta_path, pixel_path = paths
    column_labels = [f"{position:.2g}" for position in positions]
    return _draw_matrix_grid({"in θ": theta_path, "in pixels": pixel_path}, {}, column_labels, "From G(0) to G(1)")


def _draw_fits(fits: np.ndarray, column_labels: Sequence[str], title: str) -> Figure:
    """Draw `fits`, (3, columns, height, width): the originals, the 1-body and the 2-body fits; and the residuals."""
    original, one_body_fit, two_body_fit = fits
    values = {"original": original, "1-body fit": one_body_fit, "2-body fit": two_body_fit}
    residuals = {"1-body residual": original - one_body_fit, "2-body residual": original - two_body_fit}
    return _draw_matrix_grid(values, residuals, column_labels, title)


def _draw_matrix_grid(
    values: Mapping[str, np.ndarray], residuals: Mapping[str, np.ndarray], column_labels: Sequence[str], title: str
) -> Figure:
    """Draw a labelled row for each array, (columns, height, width). `values` and `residuals` each share a scale."""
    row_labels = [*values, *residuals]
    matrix_side = min(MAX_MATRIX_SIDE_INCHES, MATRIX_WIDTH_FRACTION * get_page_width() / len(column_labels))
    figure = create_page_figure(matrix_side * len(row_labels))
    figure.set_layout_engine("compressed")
    grid = figure.subplots(len(row_labels), len(column_labels), squeeze=False)
    _draw_matrices(figure, grid[: len(values)], np.array(list(values.values())), is_signed=False)
    if residuals:
        _draw_matrices(figure, grid[len(values) :], np.array(list(residuals.values())), is_signed=True)
    for axes, label in zip(grid[:, 0], row_labels, strict=True):
        axes.set_ylabel(label.replace("body ", "body\n"))
    for axes, label in zip(grid[0], column_labels, strict=True):
        axes.set_title(label)
    set_figure_title(figure, title)
    return figure


def _draw_matrices(figure: Figure, grid: np.ndarray, matrices: np.ndarray, is_signed: bool) -> None:
    """Draw `matrices`, (rows, columns, height, width), on the axes `grid`, (rows, columns), with one colour bar."""
    upper_limit = abs(matrices).max()
    lower_limit = -upper_limit if is_signed else 0
    colour_map = "RdBu_r" if is_signed else "viridis"
    for axes, matrix in zip(grid.flat, np.concatenate(matrices), strict=True):
        image = axes.imshow(matrix, cmap=colour_map, vmin=lower_limit, vmax=upper_limit)
        axes.set(xticks=[], yticks=[], frame_on=False)
    figure.colorbar(image, ax=grid, shrink=0.8, aspect=12)


def _draw_time_series(fits: np.ndarray) -> Figure:
    """Draw `fits`, (3, height, width), the original and its two fits, and below them the end of each, flattened."""
    figure = create_page_figure(3.2)
    panels = figure.subplot_mosaic([["original", "1-body fit", "2-body fit"], ["series"] * 3])
    axes = panels["series"]
    for matrix, label in zip(fits, panels, strict=False):
        panels[label].imshow(matrix, vmin=0, vmax=fits.max())
        panels[label].set(title=label, xticks=[], yticks=[], frame_on=False)
    original, one_body_fit, two_body_fit = fits.reshape(len(fits), -1)[:, TIME_SERIES_START_INDEX:]
    indices = TIME_SERIES_START_INDEX + np.arange(len(original))
    axes.plot(indices, original, "-", color=LIGHT_GREY, linewidth=3, label="original")
    axes.plot(indices, one_body_fit, "-", color=ORANGE, linewidth=1.2, label="1-body fit")
    axes.plot(indices, two_body_fit, "--", color=BLUE, linewidth=1, label="2-body fit")
    axes.set(xlabel="index", ylabel="value", title="flattened, row by row")
    add_panel_letters(panels.values())
    add_shared_legend(figure)
    return figure


def _draw_errors(rows: pd.DataFrame) -> Figure:
    """Draw a panel for each metric and study."""
    figure, grid = create_panel_grid(len(METRIC_LABELS), len(STUDY_LABELS), 1.8)
    for panels, study in zip(grid.T, STUDY_LABELS, strict=True):
        series_groups = rows[rows.study == study].groupby("series", sort=False)
        for axes, metric in zip(panels, METRIC_LABELS, strict=True):
            for (name, series_rows), (colour, line_format) in zip(series_groups, SERIES_STYLES, strict=True):
                axes.plot(series_rows.x, series_rows[metric], line_format, color=colour, label=name)
            title, x_label = STUDY_LABELS[study]
            axes.set(title=title, xlabel=x_label, ylabel=METRIC_LABELS[metric])
        panels[-1].legend()
    add_panel_letters(grid.flat)
    return figure
