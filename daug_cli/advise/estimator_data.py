"""The rows of a table as a user's estimator receives them: with their own columns, and not standardised."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
lazy import pandas as pd

from daug_cli.data.dataset import Samples
from daug_cli.data.schema import CategoryField, DateField, Field, Schema, convert_to_datetimes
from daug_cli.evaluation.learners.base import Container


class EstimatorData(ABC):
    """The inputs of a set of samples in their original container. Row indices refer to those samples."""

    labels: np.ndarray | None  # (classes,): the value of y for each class; None for regression

    @abstractmethod
    def take_inputs(self, rows: np.ndarray) -> Container:
        """Return the inputs of the real `rows`, (rows,)."""

    @abstractmethod
    def extend_inputs(self, rows: np.ndarray, cells: np.ndarray, anchors: np.ndarray) -> Container:
        """Return the inputs of `rows`, then those of the new `cells`, (new rows, columns), with `anchors`."""

    def convert_test_inputs(self, test: Samples) -> Container:
        """Return the inputs of the samples of a test file."""
        raise NotImplementedError


def _parse_labels(labels: Sequence[str]) -> np.ndarray:
    """Return `labels` as the booleans or numbers that `pandas.read_csv` would give, if they stay distinct."""
    text = pd.Series(labels, dtype=object)
    lower_case = text.str.lower()
    values = lower_case == "true" if lower_case.isin(["true", "false"]).all() else pd.to_numeric(text, errors="coerce")
    return (values if values.notna().all() and values.is_unique else text).to_numpy()


def _build_category_column(field: CategoryField, cells: np.ndarray, has_categories: bool) -> pd.Series:
    names = {code: str(level) for code, level in enumerate(field.levels) if code != field.missing_code}
    levels = _parse_labels(list(names.values()))
    column = pd.Series(cells).map(dict(zip(names, levels.tolist(), strict=True)))
    if levels.dtype != object:
        return column
    return column.astype(pd.CategoricalDtype(sorted(levels)) if has_categories else "str")


def _build_column(field: Field, cells: np.ndarray, is_integer: bool, has_categories: bool) -> pd.Series:
    """Return `cells`, (rows,), in the dtype that `pandas.read_csv` would give, except that dates are parsed."""
    if isinstance(field, CategoryField):
        return _build_category_column(field, cells, has_categories)
    if isinstance(field, DateField):
        return pd.Series(convert_to_datetimes(cells))
    return pd.Series(cells.astype(np.int64) if is_integer and not (cells % 1).any() else cells)


class FileData(EstimatorData):
    """The input columns of a table file as a DataFrame, or an array file's as an array.

    With `has_categories`, text columns have the dtype `category`.
    """

    def __init__(self, samples: Samples, has_categories: bool = False) -> None:
        self.labels = _parse_labels(samples.classes) if samples.classes else None
        self._has_categories = has_categories
        self._schema: Schema | None = samples.cells.schema if samples.cells else None
        self._cells = samples.cells.values if samples.cells else samples.x
        self._is_integer = ~(self._cells % 1).any(0) & (abs(self._cells) < 2**53).all(0)

    def _convert_cells(self, cells: np.ndarray) -> Container:
        if self._schema is None:
            return cells
        columns = zip(self._schema.fields, cells.T, self._is_integer, strict=True)
        series = [_build_column(*column, self._has_categories).rename(column[0].name) for column in columns]
        return pd.concat(series, axis=1)

    def take_inputs(self, rows: np.ndarray) -> Container:
        """See `EstimatorData.take_inputs`."""
        return self._convert_cells(self._cells[rows])

    def extend_inputs(self, rows: np.ndarray, cells: np.ndarray, anchors: np.ndarray) -> Container:
        """See `EstimatorData.extend_inputs`."""
        return self._convert_cells(np.vstack([self._cells[rows], cells[:, : self._cells.shape[1]]]))

    def convert_test_inputs(self, test: Samples) -> Container:
        """Return the inputs of `test`. A category that is rare in, or absent from, the training file is missing."""
        if self._schema is None:
            return test.x
        unknown_cells = np.full((len(test), len(self._schema.fields)), np.nan)
        cells = self._schema.decode_inputs(test.x, unknown_cells)
        first_inputs = np.searchsorted(self._schema.input_columns, np.arange(cells.shape[1]))
        return self._convert_cells(np.where(np.isnan(test.x[:, first_inputs]), np.nan, cells))
