"""Labelled rows of images, as one figure."""

import textwrap
from collections.abc import Collection, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from daug_cli.report.page import MAX_HEIGHT_INCHES, POINTS_PER_INCH, get_page_width
from daug_cli.report.style import VERTICAL_MARGIN_INCHES, count_line_characters, set_figure_title

IMAGE_WIDTH_INCHES = 0.62
IMAGE_ROW_HEIGHT_INCHES = 0.64
IMAGE_LABEL_WIDTH_INCHES = 2.0
MIN_IMAGE_GRID_WIDTH_INCHES = 5.5
MAX_LABEL_WIDTH_FRACTION = 0.3
LINE_SPACING = 1.2  # in font sizes
IMAGE_WIDTH_TO_GAP_RATIO = 16
IMAGE_CENTRE_OFFSET = 0.47  # as a fraction of the width of an image and its gap


type ImageRow = tuple[str, Sequence[np.ndarray] | np.ndarray]  # a label, and (height, width, 1 or 3) images in [0, 1]


def draw_image_grid(rows: Collection[ImageRow], title: str) -> Figure:
    """Return a figure of `rows`, which is as large as they need."""
    figure_width = max(
        IMAGE_WIDTH_INCHES * _count_columns(rows) + IMAGE_LABEL_WIDTH_INCHES, MIN_IMAGE_GRID_WIDTH_INCHES
    )
    return _draw_rows(rows, title, (), (figure_width, IMAGE_ROW_HEIGHT_INCHES * len(rows)))


def draw_page_image_grid(rows: Collection[ImageRow], title: str, column_labels: Sequence[str] = ()) -> Figure:
    """Return the same figure at the width of the page. Labels are wrapped to leave most of it for the images."""
    page_width = get_page_width()
    line_length = count_line_characters(MAX_LABEL_WIDTH_FRACTION * page_width, "font.size")
    label_fraction = MAX_LABEL_WIDTH_FRACTION * min(1, max(len(label) for label, _ in rows) / line_length)
    rows = [(textwrap.fill(label, line_length), images) for label, images in rows]
    image_width = (1 - label_fraction) * page_width / _count_columns(rows)
    line_count = max(label.count("\n") + 1 for label, _ in rows)
    label_height = line_count * LINE_SPACING * matplotlib.rcParams["font.size"] / POINTS_PER_INCH
    height = min(max(image_width, label_height) * len(rows), MAX_HEIGHT_INCHES - VERTICAL_MARGIN_INCHES)
    return _draw_rows(rows, title, column_labels, (page_width, height))


def _count_columns(rows: Collection[ImageRow]) -> int:
    return max(len(images) for _, images in rows)


def _draw_rows(
    rows: Collection[ImageRow], title: str, column_labels: Sequence[str], size: tuple[float, float]
) -> Figure:
    """Draw `rows` in `size`, (width, height) in inches, which excludes the title."""
    width, height = size
    figure = Figure((width, height + VERTICAL_MARGIN_INCHES), layout=ConstrainedLayoutEngine(h_pad=0.015))
    panels = figure.subplots(len(rows), 1, squeeze=False, gridspec_kw={"hspace": 0})[:, 0]
    for axes, (label, images) in zip(panels, rows, strict=True):
        axes.set_anchor("W")  # the layout leaves too little space for the label of a centred row
        _draw_image_row(axes, images)
        axes.set(xlim=(0, _count_columns(rows)), xticks=[], yticks=[], frame_on=False)
        axes.set_ylabel(label, rotation=0, ha="right", va="center")
    panels[0].set_xticks(np.arange(len(column_labels)) + IMAGE_CENTRE_OFFSET, column_labels, fontsize="small")
    panels[0].tick_params(length=0, labeltop=True, labelbottom=False)
    set_figure_title(figure, title)
    return figure


def _draw_image_row(axes: Axes, images: Sequence[np.ndarray] | np.ndarray) -> None:
    """Draw `images` one unit wide each, as a single mosaic, which is far faster than an artist for each image."""
    rgb_images = [np.broadcast_to(image.clip(0, 1), (*image.shape[:2], 3)) for image in images]
    image_height, image_width, _ = rgb_images[0].shape
    gap_width = max(1, image_width // IMAGE_WIDTH_TO_GAP_RATIO)
    padding = ((0, 0), (0, gap_width), (0, 0))
    mosaic = np.hstack([np.pad(image, padding, constant_values=1) for image in rgb_images])
    mosaic_height = image_height * len(images) / mosaic.shape[1]
    axes.imshow(mosaic, interpolation="nearest", extent=(0, len(images), 0, mosaic_height))
