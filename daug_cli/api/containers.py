"""Conversion between scikit-learn's X and y and `Samples`, in both directions."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from daug_cli.api.frames import EncodedFrame
from daug_cli.core.errors import DaugError
from daug_cli.data.arrays import is_series
from daug_cli.data.dataset import Samples, TaskType, require_finite
from daug_cli.data.schema import CategoryField, Field, TypedCells, cast_like
from daug_cli.data.targets import infer_task
from daug_cli.evaluation.learners.base import Container
from daug_cli.rules.training_cells import build_numeric_cells, build_numeric_target_fields


class EncodedInputs:
    """`X` and the targets `y`, which are as in `Samples`, as `samples`. The columns `copied_columns` are no inputs."""

    def __init__(
        self, X: Container, y: np.ndarray, target_fields: tuple[Field, ...], copied_columns: Collection[object] = ()
    ) -> None:
        first_field = target_fields[0]
        classes = first_field.levels if isinstance(first_field, CategoryField) else ()
        self.frame = EncodedFrame(X, copied_columns) if isinstance(X, pd.DataFrame) else None
        if self.frame:
            cells = TypedCells(self.frame.cells, self.frame.schema, target_fields)
            self.samples = Samples(self.frame.schema.encode_cells(cells.values), y, "table", classes, cells=cells)
            return
        self._array = convert_to_dense(X)
        if self._array.ndim == 2 or is_series(self._array):
            cells = build_numeric_cells(self._array.reshape(len(self._array), -1), target_fields)
            self.samples = Samples(cells.values, y, "table", classes, cells=cells)
        else:
            self.samples = Samples(_convert_to_images(self._array), y, "image", classes)

    def build_inputs(self, values: np.ndarray, anchors: np.ndarray) -> Container:
        """Return new inputs like `X`, dense, from a table's cells, (rows, columns), or from images, with `anchors`."""
        if self.frame:
            return self.frame.build_frame(values, anchors)
        if self.samples.kind == "table":
            values = values[:, : self.samples.x.shape[1]]
        return cast_like(values.reshape(-1, *self._array.shape[1:]), self._array)


class EncodedTable(EncodedInputs):
    """A table `X`, (rows, columns), with its targets `y`, (rows[, outputs]). `labels` are None for regression."""

    def __init__(
        self, X: Container, y: Container, task: TaskType | None, copied_columns: Collection[object] = ()
    ) -> None:
        self.X: Container = X if isinstance(X, pd.DataFrame) or sparse.issparse(X) else np.asarray(X)
        self._y = y
        self._targets = np.asarray(y)
        _check_table(self.X, self._targets)
        check_target_values(self._targets)
        if self._targets.ndim == 2 and self._targets.shape[1] == 1:
            self._targets = self._targets[:, 0]
        self.task = task or infer_task(self._targets)
        self.labels = None
        if self.task == "regression":
            if self._targets.dtype.kind not in "biuf":
                raise DaugError(f"y has the dtype {self._targets.dtype}; give numbers for regression")
            matrix = self._targets.reshape(len(self._targets), -1)
            fields = build_numeric_target_fields(matrix, get_target_name(y))
            super().__init__(self.X, matrix.astype(np.float64), fields, copied_columns)
            return
        if self._targets.ndim > 1:
            raise DaugError(f"y has the shape {self._targets.shape}; give one class label for each row")
        class_indices, self.labels = pd.factorize(self._targets, sort=True)
        field = CategoryField(get_target_name(y), tuple(map(str, self.labels)))
        super().__init__(self.X, class_indices, (field,), copied_columns)

    def build_targets(self, y: np.ndarray, anchors: np.ndarray) -> Container:
        """Return the new targets `y`, as in `Samples`, in the dtype of the original ones."""
        if self.labels is None:
            return cast_like(y, self._targets).reshape(-1, *np.shape(self._y)[1:])
        return self._y.iloc[anchors] if isinstance(self._y, pd.Series | pd.DataFrame) else np.asarray(self._y)[anchors]


def _check_table(X: Container, y: np.ndarray) -> None:
    if X.ndim != 2 or 0 in X.shape:
        raise DaugError(f"X has the shape {X.shape}; give a table, (rows, columns)")
    if y.shape[:1] != X.shape[:1]:
        raise DaugError(f"X has {X.shape[0]:,} rows and y has the shape {y.shape}; give one target for each row")
    if isinstance(X, pd.DataFrame):
        return
    if X.dtype.kind not in "biuf":
        raise DaugError(f"X has the dtype {X.dtype}; give numbers, or a DataFrame for text and dates")
    require_finite(np.nan_to_num(convert_to_dense(X), posinf=np.inf, neginf=np.inf), "X")


def check_target_values(y: np.ndarray) -> None:
    """Raise `DaugError` if `y`, (rows[, outputs]), has a missing or infinite value."""
    is_missing = pd.isna(y)
    if y.ndim and is_missing.any():
        row = np.argwhere(is_missing)[0][0]
        raise DaugError(f"row {row} of y, counting from 0, is missing or NaN; remove that row")
    require_finite(y, "y")


def get_target_name(y: Container) -> str:
    """Return the name of a Series, or else `y`."""
    if isinstance(y, pd.Series) and y.name is not None:
        return str(y.name)
    return "y"


def convert_to_dense(X: Container) -> np.ndarray:
    """Return `X`, an array or a sparse matrix, as an array of the same shape."""
    return X.toarray() if sparse.issparse(X) else X


def _convert_to_images(x: np.ndarray) -> np.ndarray:
    """Return `x`, (rows, height, width[, channels]), with a channel axis and with integers for booleans."""
    images = x[..., None] if x.ndim == 3 else x
    return images.astype(int) if images.dtype == bool else images


def append_rows(original: Container, new_rows: Container) -> Container:
    """Return `original` followed by `new_rows`, in the container type of `original`."""
    if sparse.issparse(original):
        return sparse.vstack([original, type(original)(new_rows)], format=original.format)
    if isinstance(original, pd.DataFrame):
        if not isinstance(new_rows, pd.DataFrame):
            values = new_rows.reshape(len(new_rows), original.shape[1])
            new_rows = pd.DataFrame(values, columns=original.columns).astype(original.dtypes)
        return pd.concat([original, new_rows], ignore_index=True)
    if isinstance(original, pd.Series):
        new_series = pd.Series(new_rows, name=original.name, dtype=original.dtype)
        return pd.concat([original, new_series], ignore_index=True)
    all_rows = np.concatenate([original, new_rows])
    return all_rows.tolist() if isinstance(original, list) else all_rows
