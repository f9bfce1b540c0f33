"""The types of a table's columns, and the conversion between its cells and a model's inputs.

A *cell matrix* has one float for each row and column: a number, a date in seconds since 1970, or a category's code.
NaN is a missing number or date. A model's inputs have the same numbers, with each category one-hot encoded.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

MAX_LEVEL_COUNT = 50  # rarer levels share one input
MAX_DECIMAL_COUNT = 12
PRECHECK_VALUE_COUNT = 16  # the first values reject most numbers of decimals without a pass over all values
DAY_SECONDS = 86_400
WEEK_SECONDS = 7 * DAY_SECONDS
HALF_MONTH_SECONDS = 15 * DAY_SECONDS
DATE_STEP_SECONDS = DAY_SECONDS, 3600, 60, 1
MIN_DATE_STEP_SECONDS = 1e-3
MIN_PERIOD_DATE_COUNT = 5  # fewer dates can fall on one weekday, or on the first of a month, by chance


def count_decimals(values: np.ndarray) -> int | None:
    """Return the fewest decimals that represent all finite `values`, (rows,), or None from `MAX_DECIMAL_COUNT` up."""
    finite_values = values[np.isfinite(values)]
    first_values = finite_values[:PRECHECK_VALUE_COUNT]
    for count in range(MAX_DECIMAL_COUNT):
        if (first_values.round(count) == first_values).all() and (finite_values.round(count) == finite_values).all():
            return count
    return None


def cast_like(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return `values`, of any shape, in the dtype of `reference`. Integers are rounded and clipped to its range."""
    if reference.dtype.kind not in "biu" or values.dtype.kind != "f":
        return values.astype(reference.dtype)
    minimum = reference.min()
    maximum = reference.max()
    values = values.round()
    # The bounds are inserted after the cast, since a float may not represent a 64-bit integer exactly.
    is_interior = (minimum < values) & (values < maximum)
    integers = np.where(is_interior, values, 0).astype(reference.dtype)
    integers = np.where(values >= maximum, maximum, integers)
    return np.where(values <= minimum, minimum, integers)


def convert_to_datetimes(seconds: np.ndarray) -> np.ndarray:
    """Return `seconds` since 1970, of any shape, as datetime64[ms], which covers the years 1 to 9999. NaN is NaT."""
    return (seconds * 1000).round().astype("datetime64[ms]")


def convert_to_seconds(dates: np.ndarray) -> np.ndarray:
    """Return the seconds since 1970 of `dates`, datetime64 of any shape and resolution. NaT becomes NaN."""
    return (dates.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


@dataclass(frozen=True)
class NumberField:
    """A column of numbers."""

    name: str
    decimals: int | None = None  # None if the values are not rounded

    @property
    def step(self) -> float:
        """The distance between consecutive valid values, or 0 if they are not rounded."""
        return 0.0 if self.decimals is None else 10.0**-self.decimals

    def quantize_values(self, values: np.ndarray) -> np.ndarray:
        """Return `values`, of any shape, rounded to `decimals`."""
        if self.decimals is None:
            return values
        return values.round(self.decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def format_value(self, value: float) -> str:
        """Return the cell `value` as text for a message."""
        return f"{value:.0f}" if self.decimals == 0 else f"{value:.15g}"


@dataclass(frozen=True)
class DateField:
    """A column of dates: `origin` plus a multiple of `step` seconds or, if `is_monthly`, the first of a month."""

    name: str
    step: float
    origin: float = 0.0
    is_monthly: bool = False

    @staticmethod
    def from_values(name: str, seconds: np.ndarray) -> DateField:
        """Return the field with the coarsest step for which all of `seconds`, (rows,) since 1970, are valid."""
        distinct_seconds = np.unique(seconds[np.isfinite(seconds)])
        if not len(distinct_seconds):
            return DateField(name, DAY_SECONDS)
        candidate_steps = list(DATE_STEP_SECONDS)
        is_monthly = False
        if len(distinct_seconds) >= MIN_PERIOD_DATE_COUNT:
            candidate_steps.insert(0, WEEK_SECONDS)
            dates = convert_to_datetimes(distinct_seconds)
            is_monthly = bool((dates.astype("datetime64[M]") == dates).all())
        origin = distinct_seconds[0]
        offsets = distinct_seconds - origin
        step = next((step for step in candidate_steps if not (offsets % step).any()), MIN_DATE_STEP_SECONDS)
        return DateField(name, step, float(origin), is_monthly)

    def quantize_values(self, values: np.ndarray) -> np.ndarray:
        """Return the valid dates nearest to `values`, of any shape, in seconds since 1970."""
        if self.is_monthly:
            months = convert_to_datetimes(values + HALF_MONTH_SECONDS).astype("datetime64[M]")
            return convert_to_seconds(months)
        step_counts = ((values - self.origin) / self.step).round()
        return self.origin + step_counts * self.step

    def format_value(self, value: float) -> str:
        """Return the cell `value` in the shortest exact ISO 8601 form."""
        (date,) = convert_to_datetimes(np.array([value]))
        return str(np.datetime_as_string(date, "auto"))


@dataclass(frozen=True)
class CategoryField:
    """A column of categories. A cell is a code: an index into `levels`, which start with the most frequent."""

    name: str
    levels: tuple[Any, ...]  # cell values from pandas, of any type
    missing_code: int | None = None  # of the level that represents a missing cell

    @property
    def _is_binary(self) -> bool:
        return len(self.levels) == 2

    @property
    def input_count(self) -> int:
        """The number of model inputs that encode this column. Two levels need only one."""
        return 1 if self._is_binary else min(len(self.levels), MAX_LEVEL_COUNT + 1)

    def encode_codes(self, codes: np.ndarray) -> np.ndarray:
        """Return the inputs, (rows, input_count), for `codes`, (rows,)."""
        if self._is_binary:
            return codes[:, None].astype(float)
        return np.eye(self.input_count)[codes.astype(int).clip(max=MAX_LEVEL_COUNT)]

    def decode_inputs(self, inputs: np.ndarray, anchor_codes: np.ndarray) -> np.ndarray:
        """Return the codes, (rows,), nearest to `inputs`, (rows, input_count).

        A row that decodes to a rare level or to the missing level keeps its code from `anchor_codes`, (rows,).
        """
        codes = (inputs[:, 0] > 0.5).astype(int) if self._is_binary else inputs.argmax(1)
        keeps_anchor = (codes == MAX_LEVEL_COUNT) | (codes == self.missing_code)
        return np.where(keeps_anchor, anchor_codes, codes)

    def format_value(self, value: float) -> str:
        """Return the level with the code `value`, in quotes."""
        return repr(str(self.levels[int(value)]))


type Field = NumberField | DateField | CategoryField


@dataclass(frozen=True)
class Schema:
    """The fields of a cell matrix, in order."""

    fields: tuple[Field, ...]

    @staticmethod
    def from_numbers(values: np.ndarray, prefix: str) -> Schema:
        """Return the schema of the numbers `values`, (rows, columns). A column is named `prefix` and its index."""
        fields = [NumberField(f"{prefix}{index}", count_decimals(column)) for index, column in enumerate(values.T)]
        return Schema(tuple(fields))

    @cached_property
    def is_category(self) -> np.ndarray:
        """A boolean mask, (columns,), of the categorical columns."""
        return np.array([isinstance(field, CategoryField) for field in self.fields], bool)

    @cached_property
    def input_columns(self) -> np.ndarray:
        """The index in the cell matrix of each model input's column, (inputs,)."""
        input_counts = [field.input_count if isinstance(field, CategoryField) else 1 for field in self.fields]
        return np.repeat(np.arange(len(self.fields)), input_counts)

    @cached_property
    def _first_input_indices(self) -> np.ndarray:
        """The index of each column's first model input, (columns,)."""
        return np.searchsorted(self.input_columns, np.arange(len(self.fields)))

    @cached_property
    def _categories(self) -> list[tuple[int, CategoryField, slice]]:
        """The column index, the field and the model inputs of each categorical column."""
        categories = []
        for column, field in enumerate(self.fields):
            if isinstance(field, CategoryField):
                start = self._first_input_indices[column]
                categories.append((column, field, slice(start, start + field.input_count)))
        return categories

    @cached_property
    def _quantization_groups(self) -> list[tuple[NumberField | DateField, list[int]]]:
        """A representative field for each distinct rounding, with the indices of the columns that it applies to."""
        groups: dict[object, tuple[NumberField | DateField, list[int]]] = {}
        for column, field in enumerate(self.fields):
            if not isinstance(field, CategoryField) and field.step:
                key = field.decimals if isinstance(field, NumberField) else field
                _, columns = groups.setdefault(key, (field, []))
                columns.append(column)
        return list(groups.values())

    def encode_cells(self, cells: np.ndarray) -> np.ndarray:
        """Return the model inputs, (rows, inputs), of `cells`, (rows, columns)."""
        inputs = cells.take(self.input_columns, axis=1)
        for column, field, input_slice in self._categories:
            inputs[:, input_slice] = field.encode_codes(cells[:, column])
        return inputs

    def decode_inputs(self, inputs: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return the cells, (rows, columns), nearest to `inputs`, (rows, inputs). Numbers are not rounded.

        `anchor_cells`, (rows, columns), replace rare and missing levels.
        """
        cells = inputs.take(self._first_input_indices, axis=1).astype(np.float64, copy=False)
        for column, field, input_slice in self._categories:
            cells[:, column] = field.decode_inputs(inputs[:, input_slice], anchor_cells[:, column])
        return cells

    def quantize_cells(self, cells: np.ndarray) -> None:
        """Round `cells`, (rows, columns), in place to each column's precision."""
        for field, columns in self._quantization_groups:
            cells[:, columns] = field.quantize_values(cells[:, columns])


@dataclass(frozen=True, eq=False)
class TypedCells:
    """The input columns of a table as a cell matrix, with their types and those of the table's targets."""

    values: np.ndarray  # (rows, columns)
    schema: Schema
    target_fields: tuple[Field, ...]
