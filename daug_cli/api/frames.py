"""Conversion of a DataFrame to a cell matrix, and of new cells back to the DataFrame's dtypes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daug_cli.core.errors import DaugError
from daug_cli.data.schema import (
    CategoryField,
    DateField,
    Field,
    NumberField,
    Schema,
    cast_like,
    convert_to_datetimes,
    convert_to_seconds,
    count_decimals,
)
from daug_cli.data.tabular import parsing
from daug_cli.data.tabular.identifiers import is_id_column, is_mostly_distinct

NUMERIC_INFERRED_TYPES = "integer", "floating", "mixed-integer-float"  # results of pandas' `infer_dtype`


@dataclass(frozen=True, eq=False)
class EncodedColumn:
    """One column of a DataFrame as a `field` and its `cells`, (training rows,)."""

    field: Field
    cells: np.ndarray
    decode_cells: Callable[[np.ndarray], ArrayLike] | None = None  # for values that no training cell has

    def _find_equal_rows(self, cells: np.ndarray) -> np.ndarray:
        """Return, for each of `cells`, (rows,), the index of an equal training cell if there is one."""
        by_value = np.argsort(self.cells, kind="stable")
        sorted_indices = np.searchsorted(self.cells[by_value], cells)
        return by_value[sorted_indices.clip(max=len(by_value) - 1)]

    def build_series(self, original: pd.Series, cells: np.ndarray, anchors: np.ndarray) -> pd.Series:
        """Return the new `cells`, (rows,), whose anchors are `anchors`, (rows,), in the dtype of `original`.

        A cell that equals a training cell is copied from `original`, and only the other cells are decoded.
        """
        is_unchanged = (cells == self.cells[anchors]) | np.isnan(cells)
        source_rows = np.where(is_unchanged, anchors, self._find_equal_rows(cells))
        is_new_value = ~is_unchanged & (self.cells[source_rows] != cells)
        if self.decode_cells and isinstance(original.dtype, np.dtype) and original.dtype.kind in "iuf":
            values = original.to_numpy()[source_rows]  # several times faster than the general case
            values[is_new_value] = self.decode_cells(cells[is_new_value])
            return pd.Series(values)
        copied_series = original.take(source_rows).reset_index(drop=True)
        if self.decode_cells is None or not is_new_value.any():
            return copied_series
        decoded_values = self.decode_cells(cells[is_new_value])
        decoded_series = pd.Series(decoded_values, index=np.flatnonzero(is_new_value), dtype=original.dtype)
        return pd.concat([copied_series[~is_new_value], decoded_series]).sort_index()


def _encode_numbers(name: str, series: pd.Series) -> EncodedColumn:
    observed_values = series.dropna().to_numpy()
    cells = series.to_numpy(np.float64, na_value=np.nan)
    is_infinite = np.isinf(cells)
    if is_infinite.any():
        raise DaugError(f"row {is_infinite.argmax()} of column {name!r} is infinite; replace it with NaN or a number")
    field = NumberField(name, count_decimals(observed_values + 0.0))  # adding 0.0 converts integers to floats
    return EncodedColumn(field, cells, lambda values: cast_like(values, observed_values))


def _encode_durations(name: str, series: pd.Series) -> EncodedColumn:
    cells = series.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    return EncodedColumn(NumberField(name, count_decimals(cells)), cells, lambda values: pd.to_timedelta(values, "s"))


def _encode_timestamps(name: str, series: pd.Series) -> EncodedColumn:
    """Encode timestamps in local time, so that daylight saving moves no date off midnight."""
    time_zone = series.dt.tz
    cells = convert_to_seconds(series.dt.tz_localize(None).to_numpy("datetime64[us]"))

    def decode_cells(values: np.ndarray) -> pd.DatetimeIndex:
        local_times = pd.DatetimeIndex(convert_to_datetimes(values))
        is_daylight_saving = np.zeros(len(local_times), bool)  # an ambiguous time is in standard time
        return local_times.tz_localize(time_zone, ambiguous=is_daylight_saving, nonexistent="shift_forward")

    return EncodedColumn(DateField.from_values(name, cells), cells, decode_cells)


def _encode_date_objects(name: str, series: pd.Series) -> EncodedColumn:
    """Encode `datetime.date` objects, or Arrow dates."""
    dates = series.astype(object).where(series.notna(), None).tolist()
    cells = convert_to_seconds(np.array(dates, "datetime64[D]"))

    def decode_cells(values: np.ndarray) -> list:
        return convert_to_datetimes(values).astype("datetime64[D]").tolist()

    return EncodedColumn(DateField.from_values(name, cells), cells, decode_cells)


def _encode_date_strings(name: str, series: pd.Series) -> EncodedColumn | None:
    """Encode strings as dates, or return None unless all of them have one writable format without a time zone."""
    observed_strings = series.dropna().astype(parsing.STRING_DTYPE)
    date_formats = parsing.find_date_formats(observed_strings)
    if len(date_formats) != 1:
        return None
    date_format = date_formats[0]
    if date_format == parsing.ISO_FORMAT or "%z" in date_format:
        return None
    cells = parsing.parse_seconds(series.astype(parsing.STRING_DTYPE), date_format)
    if np.isfinite(cells).sum() < len(observed_strings):
        return None

    def decode_cells(values: np.ndarray) -> pd.Index:
        return pd.DatetimeIndex(convert_to_datetimes(values)).strftime(date_format)

    return EncodedColumn(DateField.from_values(name, cells), cells, decode_cells)


def _encode_categories(name: str, series: pd.Series) -> EncodedColumn:
    """Encode each value, the missing one included, as its rank by decreasing frequency."""
    codes, levels = pd.factorize(series, use_na_sentinel=False)
    by_frequency = np.argsort(-np.bincount(codes), kind="stable")
    levels = levels[by_frequency]
    missing_code = int(levels.isna().argmax()) if levels.hasnans else None
    frequency_ranks = by_frequency.argsort()
    return EncodedColumn(CategoryField(name, tuple(levels), missing_code), frequency_ranks[codes].astype(float))


def _encode_column(name: str, series: pd.Series) -> EncodedColumn | None:
    """Return the encoded column, or None for an id, free text or an empty column, which new rows copy from a parent."""
    observed_values = series.dropna()
    if observed_values.empty or is_id_column(name, observed_values):
        return None
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if series.dtype.kind in "iuf":
        return _encode_numbers(name, series)
    is_arrow_date = str(series.dtype).startswith("date32")
    if series.dtype.kind == "M" and not is_arrow_date:
        return _encode_timestamps(name, series)
    if series.dtype.kind == "m":
        return _encode_durations(name, series)

    inferred_type = pd.api.types.infer_dtype(observed_values)
    if inferred_type in NUMERIC_INFERRED_TYPES:
        return _encode_numbers(name, pd.to_numeric(series, dtype_backend="numpy_nullable"))
    if inferred_type == "date":
        return _encode_date_objects(name, series)
    if inferred_type == "string":
        date_column = _encode_date_strings(name, series)
        if date_column is not None:
            return date_column
    is_free_text = inferred_type != "categorical" and is_mostly_distinct(observed_values)
    return None if is_free_text else _encode_categories(name, series)


class EncodedFrame:
    """A DataFrame's numbers, categories and dates as `cells`, (rows, encoded columns), with their `schema`."""

    def __init__(self, frame: pd.DataFrame, copied_columns: Collection[object] = ()) -> None:
        self._frame = frame
        self._columns: dict[int, EncodedColumn] = {}  # by index in `frame`
        for frame_index, (name, series) in enumerate(frame.items()):
            column = None if name in copied_columns else _encode_column(str(name), series)
            if column is not None:
                self._columns[frame_index] = column
        if not self._columns:
            raise DaugError("X has only ids, free text or empty columns; add a column of numbers, categories or dates")
        self.schema = Schema(tuple(column.field for column in self._columns.values()))
        self.cells = np.column_stack([column.cells for column in self._columns.values()])

    def build_frame(self, cells: np.ndarray, anchors: np.ndarray) -> pd.DataFrame:
        """Return new rows with the frame's columns and dtypes, from valid `cells`, (rows, encoded columns + targets).

        The columns that are not encoded are copied from the rows at `anchors`, (rows,).
        """
        new_frame = self._frame.take(anchors).reset_index(drop=True)
        for cell_index, (frame_index, column) in enumerate(self._columns.items()):
            original = self._frame.iloc[:, frame_index]
            new_frame.isetitem(frame_index, column.build_series(original, cells[:, cell_index], anchors))
        return new_frame
