"""Inferring each column's type. An ambiguous column is an error that names the option that resolves it."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from daug_cli.core.errors import DaugError
from daug_cli.data.schema import count_decimals
from daug_cli.data.tabular import parsing
from daug_cli.data.tabular.columns import CategoryColumn, Column, DateColumn, NumberColumn
from daug_cli.data.tabular.identifiers import ID_NAME_REGEX, is_id_column, is_mostly_distinct, is_row_counter
from daug_cli.data.tabular.options import ColumnType, ReadOptions
from daug_cli.data.tabular.sheet import Sheet

SAMPLED_ROW_COUNT = 2000
MAX_NUMERIC_LEVEL_COUNT = 10  # in a category that mixes numbers and words
CONCLUSIVE_NUMERIC_FRACTION = 0.9
MIN_NUMERIC_FRACTION = 0.5
FORCED_DECIMAL_COUNT = 3  # of new values, where the user declares a column of integers to be a number
MIN_COMPACT_DATE_LENGTH = 6
MAX_QUOTED_CELL_LENGTH = 40


def _is_numeric(present_cells: pd.Series, is_parsed: np.ndarray) -> bool:
    """Return whether a column is numeric, given the mask `is_parsed`, (cells,), of the cells that are numbers.

    A few words among many numbers are errors, to be reported. Codes such as 007, or 2, 3, 5more, are not numbers.
    """
    is_zero_padded = present_cells.str.len().nunique() == 1 and present_cells.str.fullmatch(r"0\d+").any()
    if is_zero_padded:
        return False
    numeric_fraction = is_parsed.mean()
    if numeric_fraction > CONCLUSIVE_NUMERIC_FRACTION:
        return True
    return bool(
        numeric_fraction > MIN_NUMERIC_FRACTION and present_cells[is_parsed].nunique() > MAX_NUMERIC_LEVEL_COUNT
    )


def _find_text_date_formats(present_cells: pd.Series, requested_format: str | None) -> list[str]:
    """Return the date formats of a column that is not numeric."""
    if requested_format and parsing.match_dates(present_cells, requested_format).mean() > parsing.MIN_DATE_FRACTION:
        return [requested_format]
    return parsing.find_compact_date_formats(present_cells) or parsing.find_date_formats(present_cells)


def _find_numeric_date_formats(present_cells: pd.Series, requested_format: str | None) -> list[str]:
    """Return the date formats of a numeric column, which must match every cell, digit for digit."""
    if requested_format:
        max_length = parsing.count_date_characters(requested_format)
        may_lack_leading_zero = requested_format.startswith(("%d", "%m"))
        min_length = max_length - 1 if may_lack_leading_zero else max_length
        has_valid_lengths = present_cells.str.len().between(min_length, max_length).all()
        if has_valid_lengths and parsing.match_dates(present_cells, requested_format).all():
            return [requested_format]
    first_cell = present_cells.iloc[0]
    if len(first_cell) >= MIN_COMPACT_DATE_LENGTH and first_cell.isdigit():
        return parsing.find_compact_date_formats(present_cells)
    return []


class ColumnTypeInferrer:
    """Converts a sheet's text to typed columns, from the rows of the mask `is_labelled`, (file rows,).

    Every Series of cells is indexed by file row. `present_cells` are the labelled cells that are not missing.
    """

    def __init__(self, sheet: Sheet, options: ReadOptions, is_labelled: np.ndarray) -> None:
        self.frame = sheet.frame
        self.options = options
        self.is_labelled = is_labelled
        self._separator = sheet.separator

    def get_labelled_cells(self, index: int) -> pd.Series:
        """Return the cells, (labelled rows,), of column `index`."""
        return self.frame.columns[index][self.is_labelled]

    def _get_present_cells(self, index: int) -> pd.Series:
        cells = self.frame.columns[index]
        return cells[self.is_labelled & ~parsing.is_missing(cells, self.options.missing)]

    @cached_property
    def _required_decimal_marks(self) -> set[str]:
        """The decimal marks without which a cell of some numeric column is not a number."""
        decimal_marks = set()
        for cells in self.frame.columns:
            sample = cells.iloc[:SAMPLED_ROW_COUNT]
            matches_point = parsing.match_numbers(sample, ".")
            matches_comma = parsing.match_numbers(sample, ",")
            if (matches_point | matches_comma).mean() > MIN_NUMERIC_FRACTION:
                if (matches_point & ~matches_comma).any():
                    decimal_marks.add(".")
                if (matches_comma & ~matches_point).any():
                    decimal_marks.add(",")
        return decimal_marks

    def _infer_decimal_mark(self, name: str, present_cells: pd.Series) -> str:
        """Return the decimal mark that parses more of the column, or else the one that other columns require."""
        if self.options.decimal:
            return self.options.decimal
        for cells in (present_cells.iloc[:SAMPLED_ROW_COUNT], present_cells):
            matches_point = parsing.match_numbers(cells, ".")
            matches_comma = parsing.match_numbers(cells, ",")
            if matches_point.sum() != matches_comma.sum():
                return "." if matches_point.sum() > matches_comma.sum() else ","
        if len(self._required_decimal_marks) == 1:
            return next(iter(self._required_decimal_marks))
        if self._separator == ",":
            return "."
        ambiguous_mark_pattern = "[.,]" if self._separator == ";" else ","
        has_ambiguous_mark = present_cells.str.contains(ambiguous_mark_pattern).to_numpy(bool)
        ambiguous_cells = present_cells[matches_point & has_ambiguous_mark]
        if not ambiguous_cells.empty:
            line_number = self.frame.line_numbers[ambiguous_cells.index[0]]
            raise DaugError(
                f"{ambiguous_cells.iloc[0]!r} in column {name!r}, line {line_number}, could have a "
                "decimal or a thousands mark; say which with --decimal , or --decimal ."
            )
        return "."

    def _scatter_values(self, index: int, present_cells: pd.Series, parsed: np.ndarray, type_name: str) -> np.ndarray:
        """Return `parsed`, (present cells,), at their rows of a NaN array, (file rows,). Refuse an unparsed cell."""
        invalid_cells = present_cells[~np.isfinite(parsed)]
        if not invalid_cells.empty:
            cell = invalid_cells.iloc[0][:MAX_QUOTED_CELL_LENGTH]
            line_number = self.frame.line_numbers[invalid_cells.index[0]]
            raise DaugError(
                f"{cell!r} in column {self.frame.names[index]!r}, line {line_number}, "
                f"is not a {type_name} like the others; fix it, list it with --missing, or set the column's --type"
            )
        values = np.full(self.frame.row_count, np.nan)
        values[present_cells.index] = parsed
        return values

    def _build_number_column(
        self,
        index: int,
        present_cells: pd.Series,
        parsed: np.ndarray,
        decimal_mark: str,
        requested_type: ColumnType | None,
    ) -> NumberColumn:
        name = self.frame.names[index]
        values = self._scatter_values(index, present_cells, parsed, "number")
        decimal_count = count_decimals(values)
        if requested_type == "integer" and decimal_count != 0:
            raise DaugError(f"column {name!r} has fractions, so it is not an integer; make it a number")
        if requested_type == "number" and decimal_count == 0:
            decimal_count = FORCED_DECIMAL_COUNT
        sample = present_cells.iloc[:SAMPLED_ROW_COUNT]
        prefix, suffix = parsing.extract_affixes(present_cells.iloc[0])
        return NumberColumn(
            name,
            "integer" if decimal_count == 0 else "number",
            values,
            decimal_count=decimal_count,
            written_decimal_count=parsing.count_written_decimals(sample, decimal_mark),
            decimal_mark=decimal_mark,
            prefix=prefix,
            suffix=suffix,
        )

    def _infer_date_column(self, index: int, present_cells: pd.Series, is_numeric: bool) -> DateColumn | None:
        """Return column `index` as dates, or None if it matches no date format."""
        name = self.frame.names[index]
        find_formats = _find_numeric_date_formats if is_numeric else _find_text_date_formats
        date_formats = find_formats(present_cells, self.options.date_format)
        if not date_formats:
            return None
        first_cell = present_cells.iloc[0]
        if len(date_formats) > 1:
            raise DaugError(
                f"{first_cell!r} in column {name!r} could have the day or the month first; "
                f"say which with --date-format {date_formats[0]!r} or {date_formats[1]!r}"
            )
        values = self._scatter_values(
            index, present_cells, parsing.parse_seconds(present_cells, date_formats[0]), "date"
        )
        offset_match = re.search(r":.*(Z|[-+]\d\d:?\d\d)$", first_cell)
        utc_offset = offset_match[1] if offset_match else ""
        return DateColumn(name, "date", values, date_format=date_formats[0], utc_offset=utc_offset)

    def _infer_scalar_column(
        self, index: int, present_cells: pd.Series, requested_type: ColumnType | None, is_target: bool
    ) -> NumberColumn | None:
        """Return column `index` as dates or numbers, or None if it is neither. A numeric target is never a date."""
        name = self.frame.names[index]
        decimal_mark = self._infer_decimal_mark(name, present_cells)
        parsed = parsing.parse_numbers(present_cells, decimal_mark)
        if requested_type is None:
            is_numeric = _is_numeric(present_cells, ~np.isnan(parsed))
            may_be_date = not (is_target and is_numeric)
        else:
            is_numeric = requested_type in ("number", "integer")
            may_be_date = requested_type == "date"
        if may_be_date:
            date_column = self._infer_date_column(index, present_cells, is_numeric)
            if date_column is not None:
                return date_column
        if requested_type == "date":
            raise DaugError(f"{present_cells.iloc[0]!r} in column {name!r} is not a known date; give its --date-format")
        if is_numeric:
            return self._build_number_column(index, present_cells, parsed, decimal_mark, requested_type)
        return None

    def infer_column(
        self, index: int, requested_type: ColumnType | None = None, *, is_target: bool = False, detect_ids: bool = True
    ) -> Column:
        """Return column `index`, as `requested_type` if there is one.

        Without `detect_ids`, a column that resembles an id is parsed like any other.
        """
        name = self.frame.names[index]
        present_cells = self._get_present_cells(index)
        may_be_id = detect_ids and requested_type is None
        if requested_type == "id" or present_cells.empty or (may_be_id and is_id_column(name, present_cells)):
            return Column(name)
        is_category = requested_type == "category" or (may_be_id and ID_NAME_REGEX.search(name))
        if not is_category:
            column = self._infer_scalar_column(index, present_cells, requested_type, is_target)
            if column is not None:
                is_id = may_be_id and column.type == "integer" and is_row_counter(name, column.values, index == 0)
                return Column(name) if is_id else column
            if may_be_id and is_mostly_distinct(present_cells):
                return Column(name)
        return CategoryColumn.from_cells(name, self.get_labelled_cells(index), self.options.case, is_target)

    def encode_column(self, index: int, reference: Column) -> np.ndarray:
        """Return column `index` as model inputs, (labelled rows, inputs), in the encoding of another file's column.

        A missing cell, or a level that `reference` lacks, is NaN.
        """
        if isinstance(reference, CategoryColumn):
            codes = reference.match_cells(self.get_labelled_cells(index))
            inputs = reference.build_field().encode_codes(codes.clip(0))
            return np.where((codes >= 0)[:, None], inputs, np.nan)
        present_cells = self._get_present_cells(index)
        if present_cells.empty:
            values = np.full(self.frame.row_count, np.nan)
        elif isinstance(reference, DateColumn):
            seconds = parsing.parse_seconds(present_cells, reference.date_format)
            values = self._scatter_values(index, present_cells, seconds, "date")
        else:
            numbers = parsing.parse_numbers(present_cells, self._infer_decimal_mark(reference.name, present_cells))
            values = self._scatter_values(index, present_cells, numbers, "number")
        return values[:, None][self.is_labelled]
