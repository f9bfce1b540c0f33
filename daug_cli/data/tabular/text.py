"""Reading and writing delimited text."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.records import build_frame
from daug_cli.data.tabular.separators import parse_records, quote_field, resolve_separator, split_raw_fields
from daug_cli.data.tabular.sheet import ADDED_COLUMNS, NewCells

BYTE_ORDER_MARK = "\ufeff"
CACHED_RECORD_COUNT = 1024


def _decode_file(path: Path, encoding: str) -> str:
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeError as error:
        raise DaugError(
            f"{path} is not {encoding} text; save it as UTF-8 CSV, xlsx or Parquet, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    except LookupError as error:
        raise DaugError(f"there is no encoding {encoding!r}; use a name such as cp1252") from error


class TextSheet:
    """A delimited text file, whose original lines are retained and written back verbatim."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        text = _decode_file(path, options.encoding)
        self._encoding = options.encoding
        self._has_byte_order_mark = text.startswith(BYTE_ORDER_MARK)
        self._lines = io.StringIO(text.removeprefix(BYTE_ORDER_MARK), newline="").readlines()
        self._line_offsets = [0]  # record i spans the lines from offset i up to offset i + 1
        records = []
        try:
            self.separator = resolve_separator(options.separator, self._lines)
            for record, end_line_number in parse_records(self._lines, self.separator):
                records.append(record)
                self._line_offsets.append(end_line_number)
        except csv.Error as error:
            raise DaugError(f"{path} cannot be split into cells ({error}); look for an unclosed quote") from error
        self._field_counts = list(map(len, records))
        self.frame = build_frame(records, [offset + 1 for offset in self._line_offsets], options, path)
        self._check_quotes(path)

    def _check_quotes(self, path: Path) -> None:
        """Refuse a multi-line record whose lines are each a complete row: a stray quote has joined them."""
        for start, end in pairwise(self._line_offsets):
            if end == start + 1:
                continue
            if all(line.count(self.separator) + 1 == self.frame.field_count for line in self._lines[start:end]):
                raise DaugError(f"a quote on line {start + 1} of {path} extends to line {end}; close or remove it")

    def _get_record_text(self, record_index: int) -> str:
        start = self._line_offsets[record_index]
        end = self._line_offsets[record_index + 1]
        return "".join(self._lines[start:end]).rstrip("\r\n")

    def _detect_line_terminator(self) -> str:
        first_row_line = self._lines[self._line_offsets[self.frame.record_indices[0]]]
        return first_row_line.removeprefix(first_row_line.rstrip("\r\n")) or "\n"

    def _format_original_record(self, record_index: int, added_cells: Sequence[str]) -> str:
        """Return a record's text, with trailing empty fields added or removed so that `added_cells` align."""
        text = self._get_record_text(record_index)
        excess_field_count = self._field_counts[record_index] - self.frame.field_count
        if excess_field_count > 0:
            text = text.rsplit(self.separator, excess_field_count)[0]
        elif excess_field_count < 0:
            text += self.separator * -excess_field_count
        return self.separator.join([text, *added_cells])

    def _format_new_rows(self, new_columns: Sequence[NewCells], parents: Sequence[str], blank: str) -> Iterator[str]:
        """Yield the new lines. A copied cell is byte-identical, so that any reader parses it as it does the source."""
        frame = self.frame
        separator = self.separator
        record_indices = frame.record_indices.tolist()

        @lru_cache(CACHED_RECORD_COUNT)
        def split_row(row: int) -> list[str]:
            return split_raw_fields(self._get_record_text(record_indices[row]), separator)

        first_row_fields = split_row(0)
        computed_fields = {}
        for field_index, cells in zip(frame.field_indices, new_columns, strict=True):
            is_padded = first_row_fields[field_index].startswith(" ") and cells.computed_values is not None
            padding = " " if is_padded else ""
            fields = [padding + quote_field(text, separator) if text else blank for text in cells.computed_text]
            computed_fields[field_index] = iter(fields)

        source_matrix = np.array([cells.source_rows for cells in new_columns]).T  # (new rows, columns)
        for parent_names, source_rows in zip(parents, source_matrix, strict=True):
            fields = [blank] * frame.field_count
            for field_index, source_row in zip(frame.field_indices, source_rows.tolist(), strict=True):
                if source_row < 0:
                    fields[field_index] = next(computed_fields[field_index])
                else:
                    fields[field_index] = split_row(source_row)[field_index]
            yield separator.join([*fields, "1", quote_field(parent_names, separator)])

    def write_rows(self, path: Path, new_columns: Sequence[NewCells], parents: Sequence[str]) -> None:
        """Write the real and the new rows with the input's encoding, separator and line terminator."""
        frame = self.frame
        blank = "NA" if self.separator == " " else ""
        terminator = self._detect_line_terminator()
        with path.open("w", encoding=self._encoding, newline="") as file:
            if self._has_byte_order_mark:
                file.write(BYTE_ORDER_MARK)
            if frame.header_index is not None:
                file.write(self._format_original_record(frame.header_index, ADDED_COLUMNS) + terminator)
            for record_index in frame.record_indices.tolist():
                file.write(self._format_original_record(record_index, ["0", blank]) + terminator)
            for line in self._format_new_rows(new_columns, parents, blank):
                file.write(line + terminator)
