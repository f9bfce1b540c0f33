"""The training rows as a cell matrix, with the statistics that the rule searches share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from daug_cli.data.sampling import group_duplicates
from daug_cli.data.schema import CategoryField, DateField, Field, Schema, TypedCells

MAX_PAIRED_COLUMN_COUNT = 1000  # searches over pairs of columns take quadratic time


@dataclass(frozen=True, eq=False)
class TrainingCells:
    """The training rows as one cell matrix, `values`, (rows, columns), with the targets last."""

    values: np.ndarray
    schema: Schema
    input_column_count: int

    def get_column_name(self, column: int) -> str:
        """Return the name of the column with index `column`."""
        return self.schema.fields[column].name

    def is_input(self, column: int) -> bool:
        """Return whether `column` is an input, not a target."""
        return column < self.input_column_count

    def is_class_label(self, column: int) -> bool:
        """Return whether `column` is a categorical target."""
        return not self.is_input(column) and bool(self.schema.is_category[column])

    @cached_property
    def is_date(self) -> np.ndarray:
        """A mask, (columns,), of the date columns."""
        return np.array([isinstance(field, DateField) for field in self.schema.fields])

    @cached_property
    def rounding_steps(self) -> np.ndarray:
        """The precision of each column, (columns,). It is 0 for a category or an unrounded number."""
        return np.array([0 if isinstance(field, CategoryField) else field.step for field in self.schema.fields], float)

    @cached_property
    def distinct_counts(self) -> np.ndarray:
        """The number of distinct values other than NaN in each column, (columns,)."""
        sorted_values = np.sort(self.values, axis=0)
        increase_counts = (np.diff(sorted_values, axis=0) > 0).sum(0)
        return increase_counts + np.isfinite(sorted_values[0])

    @cached_property
    def independent_rows(self) -> np.ndarray:
        """The increasing indices of the rows that count as evidence in a significance test.

        A duplicate row is no evidence, unless the inputs have fewer than rows² combinations of values, so that
        independent rows coincide.
        """
        row_count = len(self.values)
        log_combination_count = np.log(self.distinct_counts[: self.input_column_count].clip(1)).sum()
        if log_combination_count < 2 * np.log(row_count):
            return np.arange(row_count)
        group_indices = group_duplicates(self.values[:, : self.input_column_count])
        return np.unique(group_indices, return_index=True)[1]

    @cached_property
    def paired_columns(self) -> list[int]:
        """The columns that searches over pairs consider: the first non-constant inputs, then such targets."""
        has_missing_values = np.isnan(self.values).any(0)
        varying_columns = np.flatnonzero(self.distinct_counts + has_missing_values > 1)
        input_columns = varying_columns[varying_columns < self.input_column_count].tolist()
        target_columns = varying_columns[varying_columns >= self.input_column_count].tolist()
        return input_columns[:MAX_PAIRED_COLUMN_COUNT] + target_columns[:MAX_PAIRED_COLUMN_COUNT]

    @cached_property
    def paired_numeric_columns(self) -> list[int]:
        """Those of `paired_columns` that hold numbers or dates."""
        return [column for column in self.paired_columns if not self.schema.is_category[column]]


def subsample_evenly(rows: np.ndarray, max_row_count: int) -> np.ndarray:
    """Return a view of at most `max_row_count` evenly spaced rows of `rows`, (rows, ...)."""
    stride = math.ceil(len(rows) / max_row_count)
    return rows[::stride]


def _build_numeric_schema(values: np.ndarray, prefix: str) -> Schema:
    # Adding 0.0 converts booleans and integers to floats. It keeps float32, whose decimals differ in float64.
    return Schema.from_numbers(values + 0.0, prefix)


def build_numeric_target_fields(y: np.ndarray, name: str) -> tuple[Field, ...]:
    """Return the fields of real targets `y`, (rows, outputs): one called `name`, or several called y0, y1, ..."""
    fields = _build_numeric_schema(y, "y").fields
    if len(fields) == 1:
        return (replace(fields[0], name=name),)
    return fields


def build_numeric_cells(x: np.ndarray, target_fields: tuple[Field, ...]) -> TypedCells:
    """Return the cells of `x`, (rows, columns), which has no column types, as numbers called x0, x1, ..."""
    return TypedCells(x.astype(np.float64, copy=False), _build_numeric_schema(x, "x"), target_fields)
