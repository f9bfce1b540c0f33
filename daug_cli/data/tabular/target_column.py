"""The target column of a table: which rows have a target, and which spellings are distinct classes."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.columns import CategoryColumn, Column, NumberColumn
from daug_cli.data.tabular.frame import Frame
from daug_cli.data.tabular.inference import ColumnTypeInferrer
from daug_cli.data.tabular.levels import is_boolean_pair
from daug_cli.data.tabular.options import ColumnType, ReadOptions
from daug_cli.data.tabular.parsing import is_missing, is_number
from daug_cli.data.targets import MAX_INFERRED_CLASS_COUNT, infer_task

REGION_REGEX = re.compile(r"(?i)europe|asia|africa|america|oceania|pacific|emea|apac|latam|mena|\beu\b")
TWO_LETTER_CODE_REGEX = re.compile(r"[A-Z]{2}")
SYMBOL_REGEX = re.compile(r"[^\w\s]+|.*\+")
NON_LABEL_TOKENS = {"?", "#n/a", "<na>"}  # in any letter case
NOT_A_NUMBER_SPELLINGS = {"NaN", "nan", "NaT"}
SAMPLED_LABEL_COUNT = 100


def _is_class_label(token: str, labels: Collection[str]) -> bool | None:
    """Return whether a missing-value token is a class, given the other `labels`, or None if that is ambiguous."""
    token = token.strip("'")
    has_symbols = any(map(SYMBOL_REGEX.fullmatch, labels))
    if token == "?" and has_symbols:
        return None
    if token.lower() in NON_LABEL_TOKENS or token in NOT_A_NUMBER_SPELLINGS:
        return False
    if token.lower() == "none":
        return True
    if not any(map(str.isalpha, token)):
        return True if has_symbols else None
    if token == "NA" and any(TWO_LETTER_CODE_REGEX.fullmatch(label) or REGION_REGEX.search(label) for label in labels):
        return True  # North America
    if token == "Na":  # sodium
        return True
    has_one_other_class = len({label.casefold() for label in labels}) == 1
    return True if has_one_other_class else None


def _find_missing_targets(
    cells: pd.Series, name: str, options: ReadOptions, train_classes: Collection[str] | None
) -> np.ndarray:
    """Return a mask, (rows,), of the `cells` of the target `name` that are missing values rather than classes."""
    spellings = pd.Series(cells.unique())
    is_missing_token = is_missing(spellings, options.missing)
    labels = spellings[~is_missing_token].tolist()
    declared_labels = {str(label) for label in options.labels}
    declared_missing_tokens = {str(token).lower() for token in options.missing}
    is_numeric = all(map(is_number, labels[:SAMPLED_LABEL_COUNT]))
    is_boolean = is_boolean_pair(labels)

    missing_spellings = []
    for token in spellings[is_missing_token]:
        is_label: bool | None
        if token in declared_labels:
            is_label = True
        elif not token or token.strip("'").lower() in declared_missing_tokens:
            is_label = False
        elif train_classes is not None:
            is_label = token.casefold() in map(str.casefold, train_classes)
        elif is_numeric or is_boolean:
            is_label = False
        else:
            is_label = _is_class_label(token, labels)
        if is_label is None:
            raise DaugError(
                f"{token!r} in the target {name!r} could be a class or a missing value; "
                f"say which with --label={token} or --missing={token}"
            )
        if not is_label:
            missing_spellings.append(token)
    return cells.isin(missing_spellings).to_numpy(bool)


def _has_totals_row(frame: Frame) -> bool:
    """Return whether the last row, and no other, starts with a word such as "Total"."""
    is_total = frame.columns[0].str.fullmatch(r"(grand )?totals?:?", case=False)
    return bool(is_total.iloc[-1] and is_total.sum() == 1)


def find_labelled_rows(
    frame: Frame, target_index: int, options: ReadOptions, train_classes: Collection[str] | None = None
) -> np.ndarray:
    """Return a mask, (file rows,), of the rows that have a target. A final row of totals has none.

    For a test file, `train_classes` are the classes of the training file.
    """
    name = frame.names[target_index]
    row_count = frame.row_count - 1 if _has_totals_row(frame) else frame.row_count
    cells = frame.columns[target_index].iloc[:row_count]
    is_labelled = np.zeros(frame.row_count, bool)
    is_labelled[:row_count] = ~_find_missing_targets(cells, name, options, train_classes)
    if not is_labelled.any():
        raise DaugError(f"the target column {name!r} is empty; choose another")
    return is_labelled


def format_unlabelled_row_notes(frame: Frame, is_labelled: np.ndarray) -> list[str]:
    """Return a note on the rows outside the mask `is_labelled`, (file rows,), if there are any."""
    line_numbers = frame.line_numbers[~is_labelled]
    if len(line_numbers) == 0:
        return []
    return [
        f"rows with no target, which are not learnt from: {len(line_numbers):,}, the first on line {line_numbers[0]}"
    ]


def strip_zero_decimals(cells: pd.Series) -> pd.Series:
    """Return `cells` with integers in canonical form: +1, 1.0 and 1,00 become 1."""
    return cells.str.replace(r"^\+?(-?\d+)(?:[.,]0+)?$", r"\1", regex=True)


def _find_numerically_equal_labels(cells: pd.Series, values: np.ndarray) -> tuple[str, str] | None:
    """Return two labels with equal `values`, (rows,), such as 1.1 and 1.10. Those like 1 and 1.0 are one label."""
    spellings = pd.DataFrame({"label": strip_zero_decimals(cells).to_numpy(), "value": values}).drop_duplicates()
    collisions = spellings[spellings["value"].duplicated(keep=False)].sort_values("value", kind="stable")
    if collisions.empty:
        return None
    return collisions["label"].iloc[0], collisions["label"].iloc[1]


def infer_target_column(inferrer: ColumnTypeInferrer, index: int, requested_type: ColumnType | None) -> Column:
    """Return column `index` as the target. Numeric classes stay distinct where their spellings are."""
    options = inferrer.options
    name = inferrer.frame.names[index]
    cells = inferrer.get_labelled_cells(index)
    if is_missing(cells).any():  # in a labelled row, a missing-value token is a class
        return CategoryColumn.from_cells(name, cells, options.case, is_target=True)
    column = inferrer.infer_column(index, requested_type, is_target=True, detect_ids=False)
    if not isinstance(column, NumberColumn) or options.task == "regression":
        return column
    values = column.values[inferrer.is_labelled]
    is_classification = (options.task or infer_task(values)) == "classification"
    if not is_classification and len(np.unique(values)) > min(MAX_INFERRED_CLASS_COUNT, len(values) / 2):
        return column
    equal_labels = _find_numerically_equal_labels(cells, values)
    if equal_labels is None:
        return column
    if not is_classification:
        raise DaugError(
            f"{equal_labels[0]!r} and {equal_labels[1]!r} in the target {name!r} could be two classes or one number; "
            "say which with --task classification or --task regression"
        )
    return CategoryColumn.from_cells(name, strip_zero_decimals(cells), options.case, is_target=True)


def get_target_values(target: Column, rows: np.ndarray) -> np.ndarray:
    """Return the class names or the numbers, (rows,), of `target` at the file's `rows`."""
    if isinstance(target, CategoryColumn):
        return target.levels[target.values].astype(str)[rows]
    return target.values[rows]
