"""Detecting columns that are not inputs: identifiers of rows or of subjects, and free text."""

import re

import numpy as np
import pandas as pd

from daug_cli.data.splits.statistics import MIN_GROUP_COUNT, is_grouping, measure_clustering, measure_smoothness

ID_NAME_REGEX = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(row|unnamed:? 0|__index_level_\d+__)$)|[a-z]I[dD]$"
)
SUBJECT_NAME_REGEX = re.compile(
    r"(?i)(patient|subject|subj|participant|speaker|user|customer|client|person|individual|respondent|student|employee"
    r"|donor|animal|mouse|household|pid|mrn)[\W_]*(id|no|nr|nbr|num|number|code|key|name)?\W*"
)
TIME_NAME_REGEX = re.compile(
    r"(?i)(unix[\W_]*)?(year|week|day|date|time|datetime|timestamp|time[\W_]?step|epoch|period|t)"
)
NON_INTEGER_PATTERN = r"-?\d*[.,]\d*[1-9]\d*"
MIN_ID_ROW_COUNT = 20
MAX_CATEGORY_DISTINCT_FRACTION = 0.8
MAX_ID_SPARSITY = 1.25  # the range of integer ids, divided by their count
MIN_ROWS_PER_SUBJECT = 2  # on average
MIN_SUBJECT_CLUSTERING = 0.5
MAX_SUBJECT_SMOOTHNESS = 0.4
MIN_FREE_TEXT_WORD_COUNT = 4
MIN_INPUT_COUNT_BESIDE_TEXT = 4
MAX_TEXT_FRACTION = 0.8  # of all the characters in the inputs


def encode_ids(cells: pd.Series, is_missing: np.ndarray) -> np.ndarray:
    """Return a code for each cell, (rows,), ignoring letter case and spacing, and -1 where `is_missing`, (rows,)."""
    keys = cells.str.lower().str.replace(r"\s+|\.0$", "", regex=True)
    codes, _ = keys.factorize()
    return np.where(is_missing, -1, codes)


def is_id_column(name: str, present_cells: pd.Series) -> bool:
    """Return whether the column's name makes it an id. One with few, repeated values, like gender_id, is a category."""
    has_subject_name = SUBJECT_NAME_REGEX.fullmatch(name) is not None
    if ID_NAME_REGEX.search(name):
        if has_subject_name or name.lower() == "id":
            return True
        is_categorical = 1 < present_cells.nunique() < min(MIN_GROUP_COUNT, len(present_cells) / 2)
        return not is_categorical
    if not has_subject_name or present_cells.astype(str).str.fullmatch(NON_INTEGER_PATTERN).any():
        return False
    codes, _ = present_cells.factorize()
    return is_grouping(codes)


def is_mostly_distinct(present_cells: pd.Series) -> bool:
    """Return whether text repeats too rarely to be a category."""
    row_count = len(present_cells)
    return row_count >= MIN_ID_ROW_COUNT and present_cells.nunique() > MAX_CATEGORY_DISTINCT_FRACTION * row_count


def is_row_counter(name: str, integers: np.ndarray, is_first_column: bool) -> bool:
    """Return whether `integers`, (rows,), number the rows, possibly with gaps. They leak the label of a sorted file."""
    sorted_values = np.sort(integers[np.isfinite(integers)])
    has_duplicates = not np.diff(sorted_values).all()
    if has_duplicates:
        return False
    if name.lower().startswith("unnamed"):
        return True
    row_count = len(sorted_values)
    is_dense = row_count >= MIN_ID_ROW_COUNT and np.ptp(sorted_values) < MAX_ID_SPARSITY * row_count
    return bool(is_dense and (is_first_column or sorted_values[0] in (0, 1, 2)))


def is_unnamed_subject(values: np.ndarray, other_inputs: np.ndarray, targets: np.ndarray, is_numeric: bool) -> bool:
    """Return whether `values`, (rows,), act as a subject id: rows that share a value are similar.

    The similarity is measured in `other_inputs`, (rows, columns), and, if each id's rows are contiguous, in `targets`,
    (rows, 1). It is no evidence if adjacent values are similar too, as the levels of a dose are.
    """
    distinct_values, codes = np.unique(values, return_inverse=True)
    if np.isnan(values).any() or not is_grouping(codes) or len(codes) < MIN_ROWS_PER_SUBJECT * len(distinct_values):
        return False
    max_code = len(distinct_values) - 1
    is_contiguous = np.count_nonzero(np.diff(codes)) == max_code
    is_measurement = is_numeric and not is_contiguous and np.ptp(values) > MAX_ID_SPARSITY * max_code
    if is_measurement:
        return False
    matrices = []
    if other_inputs.shape[1] > 1:
        matrices.append(other_inputs)
    if is_contiguous:
        matrices.append(targets)
    return any(
        measure_clustering(codes, matrix) > MIN_SUBJECT_CLUSTERING
        and measure_smoothness(codes, matrix) < MAX_SUBJECT_SMOOTHNESS
        for matrix in matrices
    )


def is_main_text_input(cells: pd.Series, other_inputs: list[pd.Series]) -> bool:
    """Return whether `cells` are sentences that contain most of the table's information about its target."""
    non_empty_cells = cells[cells != ""]
    if len(non_empty_cells) < len(cells) / 2 or non_empty_cells.str.count(r"\S+").mean() < MIN_FREE_TEXT_WORD_COUNT:
        return False
    if len(other_inputs) < MIN_INPUT_COUNT_BESIDE_TEXT:
        return True
    text_length = cells.str.len().sum()
    total_length = text_length + sum(column.str.len().sum() for column in other_inputs)
    return bool(text_length > MAX_TEXT_FRACTION * total_length)
