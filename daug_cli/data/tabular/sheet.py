"""The interface of a table file: its cells as text, and a writer that appends new rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from daug_cli.data.tabular.frame import Frame

ADDED_COLUMNS = "synthetic", "parents"


@dataclass(frozen=True)
class NewCells:
    """One column of the new rows. Each cell is either a copy of a real row's cell, or computed."""

    source_rows: np.ndarray  # (new rows,): the row that each cell copies, or -1 if the cell is computed
    computed_text: Sequence[str] = ()  # (computed cells,)
    computed_values: np.ndarray | None = None  # (computed cells,), numbers or dates; None if the cells are blank

    @staticmethod
    def from_blanks(row_count: int) -> NewCells:
        """Return `row_count` blank cells."""
        return NewCells(np.full(row_count, -1), [""] * row_count)

    def merge_cells[Cell](self, real_cells: Sequence[Cell], computed_cells: Iterable[Cell]) -> list[Cell]:
        """Return one cell for each new row: its source in `real_cells`, or else the next of `computed_cells`."""
        computed_iterator = iter(computed_cells)
        return [next(computed_iterator) if row < 0 else real_cells[row] for row in self.source_rows.tolist()]


class Sheet(Protocol):
    """A table file that has been read."""

    frame: Frame
    separator: str  # of the fields, as evidence for the decimal mark; "," in a binary format

    def write_rows(self, path: Path, new_columns: Sequence[NewCells], parents: Sequence[str]) -> None:
        """Write the real rows and then the new rows to `path`, in the input's format, with `ADDED_COLUMNS`.

        `new_columns` has one entry for each column of `frame`, and `parents` has one for each new row.
        """
