"""Typed columns of a table file. Each stores its cells as numbers, and formats new values in the file's notation."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd

from daug_cli.data.schema import CategoryField, DateField, Field, NumberField, convert_to_datetimes
from daug_cli.data.tabular.levels import compute_level_keys, normalise_spacing
from daug_cli.data.tabular.options import ColumnType, LetterCase
from daug_cli.data.tabular.parsing import ISO_FORMAT
from daug_cli.data.tabular.sheet import NewCells


@dataclass(frozen=True, eq=False)
class Column:
    """The base class, and by itself an id, free text or an empty column: not an input, and blank in new rows."""

    name: str
    type: ColumnType = "id"
    values: np.ndarray = field(default_factory=lambda: np.zeros(0))  # (file rows,), encoded as in a cell matrix
    note: str = ""

    def build_field(self) -> Field:
        """Return the column's entry in a schema."""
        raise NotImplementedError(f"the id column {self.name!r} has no field")

    def build_new_cells(self, values: np.ndarray, anchor_rows: np.ndarray) -> NewCells:
        """Return the cells for valid `values`, (new rows,). `anchor_rows`, (new rows,), are rows of the file."""
        raise NotImplementedError(f"the id column {self.name!r} has no values")


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberColumn(Column):
    """A numeric column, whose new values keep its precision, decimal mark and unit."""

    decimal_count: int | None = None  # None if the values are not rounded
    written_decimal_count: int = 0  # greater than `decimal_count` if the cells have trailing zeros
    decimal_mark: str = "."
    prefix: str = ""
    suffix: str = ""

    def build_field(self) -> Field:
        """Return a field with the column's precision."""
        return NumberField(self.name, self.decimal_count)

    def _format_values(self, values: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Return `values`, (cells,), as text, and as a typed file format stores them."""
        format_spec = ""
        if self.decimal_count is not None:
            format_spec = f".{max(self.decimal_count, self.written_decimal_count)}f"
        numerals = (format(value, format_spec).replace(".", self.decimal_mark) for value in values.tolist())
        return [f"{self.prefix}{numeral}{self.suffix}" for numeral in numerals], values

    def build_new_cells(self, values: np.ndarray, anchor_rows: np.ndarray) -> NewCells:
        """Return the cells for `values`, (new rows,), whose anchors are the file's `anchor_rows`, (new rows,).

        An unchanged or extreme value is copied from a real cell, so it stays exact even where a float is not.
        """
        source_rows = np.full(len(values), -1)
        for extreme_row in (np.nanargmin(self.values), np.nanargmax(self.values)):
            source_rows[values == self.values[extreme_row]] = extreme_row
        is_unchanged = (values == self.values[anchor_rows]) | np.isnan(values)
        source_rows[is_unchanged] = anchor_rows[is_unchanged]
        computed_text, computed_values = self._format_values(values[source_rows < 0])
        return NewCells(source_rows, computed_text, computed_values)


@dataclass(frozen=True, eq=False, kw_only=True)
class DateColumn(NumberColumn):
    """A column of dates, whose `values` are seconds since 1970."""

    date_format: str
    utc_offset: str  # as written in the first cell, such as "Z" or "+02:00"; "" if there is none

    def build_field(self) -> Field:
        """Return a field with the column's period."""
        return DateField.from_values(self.name, self.values)

    def _format_values(self, values: np.ndarray) -> tuple[list[str], np.ndarray]:
        dates = convert_to_datetimes(values)
        time_zone = datetime.strptime(self.utc_offset or "Z", "%z").tzinfo
        local_dates = pd.to_datetime(dates, utc=True).tz_convert(time_zone)
        date_format = self.date_format.replace(ISO_FORMAT, "%Y-%m-%d %H:%M:%S%z").replace("%z", self.utc_offset)
        return local_dates.strftime(date_format).tolist(), dates


def _encode_by_frequency(keys: pd.Series) -> np.ndarray:
    """Return the code of each key, (rows,), in descending order of frequency and then in alphabetical order."""
    key_counts = keys.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return key_counts.index.get_indexer(keys)


def _find_representative_cells(level_codes: np.ndarray, spelling_codes: np.ndarray) -> np.ndarray:
    """Return the index, (levels,), of the first cell with each level's most frequent spelling."""
    spelling_frequencies = np.bincount(spelling_codes)[spelling_codes]
    frequency_order = np.argsort(-spelling_frequencies, kind="stable")
    _, first_indices = np.unique(level_codes[frequency_order], return_index=True)
    return frequency_order[first_indices]


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryColumn(Column):
    """A categorical column, whose `values` index `levels`. A missing cell is a level too."""

    levels: np.ndarray  # (levels,), in descending order of frequency
    level_rows: np.ndarray  # (levels,): a row of the file that has each spelling of `levels`

    @staticmethod
    def from_cells(name: str, cells: pd.Series, case: LetterCase | None, is_target: bool) -> CategoryColumn:
        """Return the column of `cells`, which are indexed by file row. Rows absent from that index get code 0."""
        spelling_codes, spellings = cells.factorize()
        target_name = name if is_target else None
        keys = pd.Series(compute_level_keys(spellings, case, target_name)).take(spelling_codes)
        level_codes = _encode_by_frequency(keys)
        representatives = _find_representative_cells(level_codes, spelling_codes)

        is_variant = spelling_codes != spelling_codes[representatives][level_codes]
        variants = cells[is_variant & (keys != "").to_numpy(bool)]
        note = ""
        if not variants.empty:
            note = f"{name}: {variants.iloc[0]!r} counts as the same word in another case, spacing or punctuation"

        values = np.zeros(cells.index[-1] + 1, int)
        values[cells.index] = level_codes
        levels = cells.iloc[representatives].to_numpy(object)
        level_rows = cells.index[representatives].to_numpy()
        return CategoryColumn(name, "category", values, note, levels=levels, level_rows=level_rows)

    def build_field(self) -> CategoryField:
        """Return a field with the column's levels."""
        missing_code = next((code for code, level in enumerate(self.levels) if not normalise_spacing(level)), None)
        return CategoryField(self.name, tuple(self.levels), missing_code)

    def build_new_cells(self, values: np.ndarray, anchor_rows: np.ndarray) -> NewCells:
        """Return the cells for the codes `values`, (new rows,), each copied from a real cell."""
        return NewCells(self.level_rows[values.astype(int)])

    @cached_property
    def _codes_by_spelling(self) -> dict[str, int]:
        """The code of each level's exact spelling and, where it is unambiguous, of its case-folded spelling."""
        exact_codes = {normalise_spacing(level): code for code, level in enumerate(self.levels)}
        codes_by_word = defaultdict(list)
        for spelling, code in exact_codes.items():
            codes_by_word[spelling.casefold()].append(code)
        unambiguous_codes = {word: codes[0] for word, codes in codes_by_word.items() if len(codes) == 1}
        return unambiguous_codes | exact_codes

    def _find_code(self, cell: str) -> int:
        spelling = normalise_spacing(cell)
        word = spelling.casefold()
        for candidate in (spelling, word, word.removesuffix(".")):
            if candidate in self._codes_by_spelling:
                return self._codes_by_spelling[candidate]
        return -1

    def match_cells(self, cells: pd.Series) -> np.ndarray:
        """Return the codes, (rows,), of another file's cells, with -1 for a level that this column lacks."""
        spelling_codes, spellings = cells.factorize()
        level_codes = np.array([self._find_code(spelling) for spelling in spellings])
        return level_codes[spelling_codes]
