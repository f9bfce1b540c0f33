"""Inferring whether a user's targets are classes or real numbers, and encoding them."""

from collections.abc import Sequence

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import TaskType

MAX_INFERRED_CLASS_COUNT = 10  # unless the values are class codes: consecutive integers from 0 or 1
MIN_ROWS_PER_CLASS = 2  # on average
MIN_ROWS_PER_CLASS_CODE = 5  # on average


def infer_task(y: np.ndarray) -> TaskType:
    """Return the task for the targets `y`, (rows,) or (rows, outputs).

    Numbers are classes if they have at most two values, or if they are repeating integers that are few or class codes.
    """
    if y.dtype.kind not in "iuf":
        return "classification"
    if y.ndim != 1:
        return "regression"
    values = np.unique(y)
    value_count = len(values)
    if value_count <= 2:
        return "classification"
    if not (values % 1 == 0).all():
        return "regression"
    has_few_values = value_count <= MAX_INFERRED_CLASS_COUNT and MIN_ROWS_PER_CLASS * value_count <= len(y)
    is_consecutive = values[-1] - values[0] == value_count - 1
    has_class_codes = values[0] in (0, 1) and is_consecutive and MIN_ROWS_PER_CLASS_CODE * value_count <= len(y)
    return "classification" if has_few_values or has_class_codes else "regression"


def _is_one_hot(y: np.ndarray) -> bool:
    """Return whether each row of `y`, (rows, columns), has one 1 and is otherwise 0."""
    return y.dtype.kind in "biuf" and bool(np.isin(y, (0, 1)).all() and (y.sum(1) == 1).all())


def _flatten_targets(y: np.ndarray, task: TaskType | None) -> np.ndarray:
    """Return `y`, (rows, ...), as (rows,) if it is one column or one-hot classes, and otherwise as (rows, outputs)."""
    y = y.reshape(len(y), -1)
    if y.shape[1] == 1:
        return y[:, 0]
    if task != "regression" and _is_one_hot(y):
        return y.argmax(1)
    return y


def _encode_labels(subsets: list[np.ndarray]) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """Return the class names, and each subset's class indices, (rows,). The training classes are numbered first."""
    train_labels, *test_subsets = subsets
    if train_labels.ndim > 1:
        raise DaugError("the target has several columns; give one class for each row, or use the task regression")
    train_classes = np.unique(train_labels)
    for test_labels in test_subsets:
        if not np.isin(test_labels, train_classes).any():
            raise DaugError(
                f"no test label, such as {test_labels[0]}, is a training label, such as {train_classes[0]}; "
                "use the same labels in both"
            )
    test_only_classes = np.setdiff1d(np.concatenate(subsets), train_classes)
    classes = np.concatenate([train_classes, test_only_classes])
    names = tuple(f"{value:.15g}" if classes.dtype.kind == "f" else str(value) for value in classes)
    order = np.argsort(classes)
    return names, [order[np.searchsorted(classes, labels, sorter=order)] for labels in subsets]


def encode_targets(subsets: Sequence[np.ndarray], task: TaskType | None) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """Return the class names, empty for regression, and each subset's targets in the form of `Samples.y`.

    `subsets` has the training targets, (rows, ...), and then any test targets. If `task` is None, it is inferred from
    the training targets alone.
    """
    subsets = [_flatten_targets(y, task) for y in subsets]
    train_y = subsets[0]
    if (task or infer_task(train_y)) == "classification":
        return _encode_labels(subsets)
    if train_y.dtype.kind not in "biuf":
        raise DaugError(f"the target has text, such as {str(train_y.flat[0])!r}; use the task classification")
    return (), [y.reshape(len(y), -1).astype(np.float64) for y in subsets]
