"""The appearance that all figures share: Matplotlib settings, scheme colours, panel layout and output files."""

import re
import textwrap
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
lazy from matplotlib.typing import RcKeyType

from daug_cli.core.files import write_atomically

STYLE: dict[RcKeyType, float | bool] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # a user's dollar signs stay text
}


class SchemeStyle(NamedTuple):
    """A scheme's colour and marker. Markers differ too, so that colour is never the only distinction."""

    colour: str
    marker: str


# Okabe and Ito's palette, then Tol's.
SCHEME_STYLES = {
    "none": SchemeStyle("#333333", "o"),
    "noise": SchemeStyle("#0072B2", "s"),
    "masking": SchemeStyle("#E69F00", "^"),
    "salt_pepper": SchemeStyle("#009E73", "D"),
    "heteroskedastic": SchemeStyle("#CC79A7", "v"),
    "mixture": SchemeStyle("#56B4E9", "P"),
    "pnl": SchemeStyle("#D55E00", "X"),
    "pnl_paper": SchemeStyle("#882255", "d"),
    "standard": SchemeStyle("#332288", "<"),
    "autoencoder": SchemeStyle("#999933", ">"),
    "mixup": SchemeStyle("#44AA99", "p"),
    "manifold_mixup": SchemeStyle("#AA4499", "h"),
    "smote": SchemeStyle("#117733", "*"),
    "guided": SchemeStyle("#CC6677", "H"),
    "policy": SchemeStyle("#EE3377", "8"),
    "trivial_augment": SchemeStyle("#0077BB", "x"),
    "duplicate": SchemeStyle("#999999", "."),
}
FALLBACK_COLOURS = ("#661100", "#6699CC", "#DDCC77", "#888888", "#997700")
FALLBACK_MARKERS = ("1", "2", "3", "4", "x", "+")
DIVERGING_COLOUR_MAP = "RdBu"  # blue is a gain

MAX_FILE_STEM_LENGTH = 120
CHARACTERS_PER_INCH_AT_ONE_POINT = 125
LEGEND_HANDLE_CHARACTER_COUNT = 4  # the width of an entry's handle and padding
MIN_FIGURE_WIDTH_INCHES = 5
VERTICAL_MARGIN_INCHES = 0.6  # for the title and the legend


def get_scheme_style(scheme: str) -> SchemeStyle:
    """Return the style of `scheme`, which is the same in every figure. A plugin's depends on a hash of its name."""
    if scheme in SCHEME_STYLES:
        return SCHEME_STYLES[scheme]
    name_hash = zlib.crc32(scheme.encode())
    colour = FALLBACK_COLOURS[name_hash % len(FALLBACK_COLOURS)]
    marker = FALLBACK_MARKERS[name_hash % len(FALLBACK_MARKERS)]
    return SchemeStyle(colour, marker)


@dataclass(frozen=True)
class Plot:
    """A figure, and the name from which its file names are derived."""

    name: str
    figure: Figure

    def _freeze_layout(self) -> None:
        """Run the layout engine once and remove it. With any engine, even "none", `savefig` draws the figure twice."""
        engine = self.figure.get_layout_engine()
        if engine is not None:
            self.figure.set_dpi(matplotlib.rcParams["savefig.dpi"])
            engine.execute(self.figure)
            with matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
                self.figure.set_layout_engine(None)

    def save(self, output_directory: Path) -> None:
        """Write the figure as PNG and PDF. The PDF has no creation date, so that it is reproducible."""
        stem = re.sub(r"\W+", "_", self.name).strip("_")[:MAX_FILE_STEM_LENGTH]
        self._freeze_layout()
        with write_atomically(output_directory / f"{stem}.png") as temporary_path:
            self.figure.savefig(temporary_path)
        with write_atomically(output_directory / f"{stem}.pdf") as temporary_path:
            self.figure.savefig(temporary_path, metadata={"CreationDate": None})


def format_numbered_name(name: str, index: int) -> str:
    """Return the name of the figure at `index` in the sequence `name`, `name_2`, `name_3`."""
    return f"{name}_{index + 1}" if index else name


def create_panels(row_count: int, column_count: int, panel_size: tuple[float, float]) -> tuple[Figure, np.ndarray]:
    """Return a figure and its axes, shape (row_count, column_count). `panel_size` is (width, height) in inches."""
    panel_width, panel_height = panel_size
    figure_width = max(column_count * panel_width, MIN_FIGURE_WIDTH_INCHES)
    figure_height = row_count * panel_height + VERTICAL_MARGIN_INCHES
    figure = Figure((figure_width, figure_height), layout="constrained")
    return figure, figure.subplots(row_count, column_count, squeeze=False)


def count_line_characters(width: float, size_key: RcKeyType) -> int:
    """Return how many characters fit in `width` inches, at the font size of the Matplotlib setting `size_key`."""
    font_size = FontProperties(size=matplotlib.rcParams[size_key]).get_size_in_points()
    return max(1, int(width * CHARACTERS_PER_INCH_AT_ONE_POINT / font_size))


def set_figure_title(figure: Figure, title: str) -> None:
    """Set `title`, wrapped to the figure's width. Matplotlib's wrapping would parse a pair of dollar signs as maths."""
    figure.suptitle(textwrap.fill(title, count_line_characters(figure.get_figwidth(), "figure.titlesize")))


def add_shared_legend(figure: Figure, extra_handles: Sequence[Artist] = ()) -> None:
    """Add one legend below the panels, with an entry for each distinct label in them or in `extra_handles`."""
    handles_by_label: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    for handle in extra_handles:
        handles_by_label[str(handle.get_label())] = handle
    entry_length = max(map(len, handles_by_label), default=1) + LEGEND_HANDLE_CHARACTER_COUNT
    max_column_count = max(1, count_line_characters(figure.get_figwidth(), "font.size") // entry_length)
    column_count = min(len(handles_by_label), max_column_count)
    figure.legend(handles_by_label.values(), handles_by_label.keys(), loc="outside lower center", ncols=column_count)
