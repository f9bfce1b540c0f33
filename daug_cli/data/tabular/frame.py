"""The cells of a table file as text, with their positions in the file.

A *record* is the list of fields on one line of a CSV file, or in one row of a worksheet. A *row* is a record of data:
neither empty, nor a title, nor the header.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np
import pandas as pd

from daug_cli.core.errors import DaugError

MAX_LISTED_NAME_COUNT = 8

type Record = Sequence[str]


def normalise_name(name: object) -> str:
    """Return a column name in a form that ignores letter case, spacing, underscores and single quotes."""
    return re.sub(r"[\s_']+", " ", str(name)).strip().casefold()


@dataclass(frozen=True)
class Frame:
    """The non-empty columns of a table."""

    names: list[str]  # the column indices, if there is no header
    columns: list[pd.Series]  # stripped text, each (rows,)
    record_indices: np.ndarray  # (rows,)
    line_numbers: np.ndarray  # (rows,), counted from 1, for messages
    field_indices: Sequence[int]  # each column's index in a record, since empty columns are skipped
    field_count: int  # of a record
    header_index: int | None  # among the records
    notes: list[str] = field(default_factory=list)

    @property
    def has_header(self) -> bool:
        """Whether the file names its columns."""
        return self.header_index is not None

    @property
    def row_count(self) -> int:
        """The number of rows, including those without a target."""
        return len(self.record_indices)

    def find_column(self, name_or_index: str | int) -> int:
        """Return the index of a column, matched by exact name, else by normalised name, else by index."""
        for compute_key in (str, normalise_name):
            key = compute_key(name_or_index)
            matches = [index for index, name in enumerate(self.names) if compute_key(name) == key]
            if len(matches) > 1:
                raise DaugError(
                    f"{len(matches)} columns are named {name_or_index!r}; give a position, such as {matches[-1]}"
                )
            if matches:
                return matches[0]
        column_count = len(self.names)
        if re.fullmatch(r"-?\d+", str(name_or_index)) and -column_count <= int(name_or_index) < column_count:
            return int(name_or_index) % column_count
        hint = self._format_name_hint(str(name_or_index))
        raise DaugError(f"there is no column {name_or_index!r}; {hint} (a position counts from 0, and -1 is the last)")

    def _format_name_hint(self, unknown_name: str) -> str:
        similar_names = get_close_matches(unknown_name, self.names, n=1)
        if similar_names and self.has_header:
            return f"did you mean {similar_names[0]!r}?"
        listed_names = self.names[:MAX_LISTED_NAME_COUNT]
        if len(self.names) > MAX_LISTED_NAME_COUNT:
            listed_names.append("...")
        return f"the columns are {', '.join(listed_names)}"
