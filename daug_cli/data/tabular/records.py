"""Locating the table among a file's records: after any title, with or without a header."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import multimode

import numpy as np
import pandas as pd

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.frame import Frame, Record, normalise_name
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.parsing import MISSING_TOKENS, STRING_DTYPE, is_number

SAMPLED_RECORD_COUNT = 200
TYPICAL_ROW_QUANTILE = 0.75  # of the records' counts of non-empty cells
HEADER_SEARCH_RECORD_COUNT = 4
MIN_ROWS_PER_LEVEL = 5  # for a column to be categorical


def _count_non_empty(record: Record) -> int:
    return sum(bool(cell.strip()) for cell in record)


def _is_present(cell: str) -> bool:
    return cell.strip("' ").lower() not in MISSING_TOKENS


def _contains_target_name(record: Record, options: ReadOptions) -> bool:
    return not is_number(str(options.target)) and normalise_name(options.target) in map(normalise_name, record)


def _is_range_header(record: Record) -> bool:
    """Return whether `record` counts 0, 1, 2, ..., as pandas writes the header of unnamed columns."""
    field_count = len(record)
    if field_count <= 2:
        return False
    return record[0] == "0" and record[-2] == str(field_count - 2) and record[-1] == str(field_count - 1)


def _is_header(record: Record, body: Sequence[Record], options: ReadOptions, line_number: int) -> bool:
    """Return whether `record` is a header, judged by how its cells differ from the columns of `body` below it."""
    if options.header is not None:
        return options.header
    if _is_range_header(record) or _contains_target_name(record, options):
        return True
    body_columns = zip(*body, strict=False)
    cells_with_columns = [
        (cell, list(filter(_is_present, column)))
        for cell, column in zip(record, body_columns, strict=False)
        if _is_present(cell)
    ]
    cells_above_numbers = [cell for cell, column in cells_with_columns if sum(map(is_number, column)) > len(column) / 2]
    if not cells_above_numbers:
        return not any(cell in column for cell, column in cells_with_columns)
    text_count = sum(not is_number(cell) for cell in cells_above_numbers)
    if text_count > len(cells_above_numbers) / 2:
        return True
    is_unseen_level = [
        cell not in column
        for cell, column in cells_with_columns
        if not is_number(cell) and MIN_ROWS_PER_LEVEL * len(set(column)) <= len(column)
    ]
    if text_count > 0 or (is_unseen_level and all(is_unseen_level)):
        raise DaugError(f"line {line_number} could be a header or a row; say which with --header or --no-header")
    return False


def _is_title(record: Record, field_count: int, typical_cell_count: float) -> bool:
    """Return whether `record` is mostly text, and either leaves the last column empty or has the wrong length."""
    cell_count = _count_non_empty(record)
    is_sparse = cell_count <= typical_cell_count / 2 and _count_non_empty(record[field_count - 1 :]) == 0
    is_too_long = _count_non_empty(record[field_count:]) > 0
    is_too_short = len(record) < min(field_count, typical_cell_count)
    if not (is_sparse or is_too_long or is_too_short):
        return False
    return sum(map(is_number, record)) <= max(1, cell_count / 2)


def _count_title_records(sample: Sequence[Record], field_count: int, options: ReadOptions) -> int:
    """Return the number of leading records that are titles, or that precede a record with the target's name."""
    cell_counts = [_count_non_empty(record) for record in sample]
    typical_cell_count = float(np.quantile(cell_counts, TYPICAL_ROW_QUANTILE))
    table_indices = (
        index for index, record in enumerate(sample) if not _is_title(record, field_count, typical_cell_count)
    )
    start = next(table_indices, 0)
    if options.header is False:
        return start
    for index, record in enumerate(sample[start : start + HEADER_SEARCH_RECORD_COUNT], start):
        if _contains_target_name(record, options):
            return index
    return start


def _check_title_is_not_header(title: Record, line_number: int, field_count: int) -> None:
    """Refuse a title that has exactly one cell too few to be the header."""
    if len(title) > 1 and _count_non_empty(title) == len(title) == field_count - 1:
        raise DaugError(
            f"line {line_number} has {field_count - 1} cells and the rows have {field_count}; "
            "if it is the header, add the missing name, and otherwise pass --no-header"
        )


def _check_row_lengths(rows: Sequence[Record], line_numbers: np.ndarray, field_count: int, path: Path) -> None:
    """Refuse a row with fewer than `field_count` fields, or with a non-empty field after those."""
    for index, row in enumerate(rows):
        if len(row) == field_count:
            continue
        if len(row) < field_count or _count_non_empty(row[field_count:]) > 0:
            raise DaugError(
                f"line {line_numbers[index]} of {path} has {len(row)} cells where the others have {field_count}; "
                "fix or remove it, and quote any cell that holds the separator"
            )


def _extract_columns(
    header: Record | None, rows: Sequence[Record], field_count: int
) -> tuple[list[str], list[pd.Series], list[int]]:
    """Return the names, the cells and the field indices of the columns that have a name or a non-empty cell."""
    header_names = {index: name.strip() for index, name in enumerate(header or ())}
    names: list[str] = []
    columns = []
    field_indices = []
    for field_index, cells in enumerate(islice(zip(*rows, strict=False), field_count)):
        name = header_names.get(field_index, "")
        column = pd.Series(cells, dtype=STRING_DTYPE).str.strip()
        if name or (column != "").any():
            default_name = str(len(names)) if header is None else f"unnamed {len(names)}"
            names.append(name or default_name)
            columns.append(column)
            field_indices.append(field_index)
    return names, columns, field_indices


def build_frame(records: Sequence[Record], line_numbers: Sequence[int], options: ReadOptions, path: Path) -> Frame:
    """Return the table among `records`, each of which starts on its entry of `line_numbers`."""
    non_empty_indices = [index for index, record in enumerate(records) if any(map(str.strip, record))]
    if len(non_empty_indices) < 2:
        raise DaugError(f"{path} has no rows of data; check that it is the right file")
    sample = [records[index] for index in non_empty_indices[:SAMPLED_RECORD_COUNT]]
    field_count = max(multimode(map(len, sample)))
    if field_count < 2:
        raise DaugError(f"{path} has one column; give inputs and a target, or name the separator with --separator")

    title_count = _count_title_records(sample, field_count, options)
    title_indices = non_empty_indices[:title_count]
    row_indices = non_empty_indices[title_count:]
    header_index = None
    if _is_header(sample[title_count], sample[title_count + 1 :], options, line_numbers[row_indices[0]]):
        header_index = row_indices.pop(0)
    elif title_indices and options.header is None:
        _check_title_is_not_header(records[title_indices[-1]], line_numbers[title_indices[-1]], field_count)
    if not row_indices:
        raise DaugError(f"{path} has a header and no rows; check that it is the right file")

    rows = [records[index] for index in row_indices]
    record_indices = np.array(row_indices)
    row_line_numbers = np.array(line_numbers)[record_indices]
    _check_row_lengths(rows, row_line_numbers, field_count, path)
    header = None if header_index is None else records[header_index]
    names, columns, field_indices = _extract_columns(header, rows, field_count)
    notes = []
    if title_indices:
        notes.append(f"the text above line {line_numbers[title_indices[-1] + 1]} is taken as a title and skipped")
    return Frame(names, columns, record_indices, row_line_numbers, field_indices, field_count, header_index, notes)
