"""Reading and writing one worksheet of an Excel workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from pathlib import Path
from typing import BinaryIO

import numpy as np
lazy import openpyxl
lazy from openpyxl.cell import WriteOnlyCell

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.records import build_frame
from daug_cli.data.tabular.sheet import ADDED_COLUMNS, NewCells

MAX_WORKSHEET_ROW_COUNT = 1_048_576

type CellValue = str | int | float | date | time | timedelta | None


@dataclass(frozen=True)
class _Worksheet:
    title: str
    records: list[Sequence[CellValue]]  # empty if the workbook has no data under `title`
    non_empty_titles: list[str]  # of all the workbook's worksheets
    has_unevaluated_formulas: bool


def _has_unevaluated_formulas(file: BinaryIO, title: str, records: Sequence[Sequence[CellValue]]) -> bool:
    """Return whether the worksheet `title` has formulas, and none of them has a saved value in `records`."""
    if not any(None in record for record in records):
        return False
    worksheet = openpyxl.load_workbook(file, read_only=True)[title]
    formula_cells = [cell for row in worksheet.rows for cell in row if cell.data_type == "f"]
    return bool(formula_cells) and all(records[cell.row - 1][cell.column - 1] is None for cell in formula_cells)


def _load_worksheet(file: BinaryIO, requested_title: str | int | None) -> _Worksheet:
    """Return the saved values of the requested worksheet, by default the first that has data."""
    workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    for worksheet in workbook.worksheets:
        worksheet.reset_dimensions()  # some programs record incorrect dimensions
    non_empty_titles = [worksheet.title for worksheet in workbook.worksheets if any(map(any, worksheet.values))]
    default_title = non_empty_titles[0] if non_empty_titles else ""
    title = str(requested_title or default_title)
    records = list(workbook[title].values) if title in non_empty_titles else []
    return _Worksheet(title, records, non_empty_titles, _has_unevaluated_formulas(file, title, records))


def _convert_computed_cells(cells: NewCells, real_cells: Sequence[CellValue]) -> Sequence[CellValue]:
    """Return the computed cells in the type of `real_cells`: text, integers such as 20240131, numbers or dates."""
    if cells.computed_values is None or all(isinstance(cell, str | None) for cell in real_cells):
        return [text or None for text in cells.computed_text]
    is_date = np.issubdtype(cells.computed_values.dtype, np.datetime64)
    if is_date and any(type(cell) is int for cell in real_cells):
        return list(map(int, cells.computed_text))
    return cells.computed_values.tolist()


class ExcelSheet:
    """One worksheet, whose cells keep their types in the output."""

    separator = ","

    def __init__(self, path: Path, options: ReadOptions) -> None:
        try:
            with path.open("rb") as file:
                worksheet = _load_worksheet(file, options.sheet)
        except Exception as error:  # the zip and XML readers raise many exception types
            raise DaugError(f"{path} is not a readable workbook; save it again as xlsx or CSV") from error
        title_list = ", ".join(worksheet.non_empty_titles)
        if options.sheet and worksheet.title not in worksheet.non_empty_titles:
            raise DaugError(f"{path} has no data on a sheet {worksheet.title!r}; choose from {title_list}")
        if worksheet.has_unevaluated_formulas:
            raise DaugError(f"the formulas in {path} have no saved values; open it in a spreadsheet and save it")
        field_count = max(map(len, worksheet.records), default=0)
        is_sheet_ambiguous = len(worksheet.non_empty_titles) > 1 and not options.sheet
        if is_sheet_ambiguous and min(field_count, len(worksheet.records)) < 2:
            raise DaugError(f"the first sheet of {path} contains no table; select one of {title_list} with --sheet")

        self._title = worksheet.title
        self._records = [list(record) + [None] * (field_count - len(record)) for record in worksheet.records]
        text_records = [["" if value is None else str(value) for value in record] for record in self._records]
        self.frame = build_frame(text_records, range(1, len(text_records) + 1), options, path)
        if is_sheet_ambiguous:
            self.frame.notes.append(f"only the sheet {self._title!r} is used; --sheet picks another of {title_list}")

    def _get_column_values(self, record_index: int) -> list[CellValue]:
        record = self._records[record_index]
        return [record[field_index] for field_index in self.frame.field_indices]

    def _build_output_rows(
        self, new_columns: Sequence[NewCells], parents: Sequence[str]
    ) -> Iterator[Sequence[CellValue]]:
        if self.frame.header_index is not None:
            yield [*self._get_column_values(self.frame.header_index), *ADDED_COLUMNS]
        real_rows = list(map(self._get_column_values, self.frame.record_indices))
        for row in real_rows:
            yield [*row, 0]
        real_columns = zip(*real_rows, strict=True)
        merged_columns = [
            cells.merge_cells(real_cells, _convert_computed_cells(cells, real_cells))
            for cells, real_cells in zip(new_columns, real_columns, strict=True)
        ]
        yield from zip(*merged_columns, [1] * len(parents), parents, strict=True)

    def write_rows(self, path: Path, new_columns: Sequence[NewCells], parents: Sequence[str]) -> None:
        """Write the values of the real and the new rows to a new workbook, with one worksheet."""
        if self.frame.row_count + len(parents) >= MAX_WORKSHEET_ROW_COUNT:
            raise DaugError(
                f"a sheet has at most {MAX_WORKSHEET_ROW_COUNT:,} rows; request fewer, or save the input as CSV"
            )
        workbook = openpyxl.Workbook(write_only=True)
        worksheet = workbook.create_sheet(self._title)
        for row in self._build_output_rows(new_columns, parents):
            cells = [WriteOnlyCell(worksheet, value) for value in row]
            for cell, value in zip(cells, row, strict=True):
                if isinstance(value, str):
                    cell.data_type = "s"  # otherwise text that starts with "=" becomes a formula
            worksheet.append(cells)
        workbook.save(path)
