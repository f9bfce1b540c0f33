"""Candidate identities, from near-exact regressions of a column on the columns before it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from daug_cli.rules.training_cells import subsample_evenly

WINDOW_COLUMN_COUNTS = 64, 32, 16, 8, 4  # of adjacent columns; a regression needs more complete rows than columns
MAX_FITTED_ROW_COUNT = 1000
MIN_EXTRA_ROW_COUNT = 8  # rows beyond the number of coefficients, each of which could refute the identity
MAX_RELATIVE_RESIDUAL = 0.05  # of the dependent column's standard deviation
MIN_PREDICTOR_RESIDUAL = 1e-5  # likewise; a column with less is collinear with earlier ones, and is no predictor
MAX_ROUNDING_RATIO = 1.5  # of the residuals' root mean square to what rounding explains
MIN_T_STATISTIC = 4
MIN_RESIDUAL_VARIANCE = 1e-13  # keeps the t statistics of an exact fit finite
PSEUDOINVERSE_CUTOFF = 1e-13  # of the largest eigenvalue
MAX_SPORADIC_MISSING_SHARE = 0.2
MAX_MISSING_PATTERN_COUNT = 12


@dataclass(frozen=True, eq=False)
class SearchData:
    """The numbers in which identities of one `kind` are linear: the cells for `sum`, their logarithms for `product`."""

    kind: str
    values: np.ndarray  # (rows, columns), with NaN where a cell is no evidence
    rounding_steps: np.ndarray  # (rows, columns)
    float_errors: np.ndarray  # (columns,): the error of storing or printing a float


class RegressionFit(NamedTuple):
    """A linear combination of `columns` that is nearly constant. The last is the dependent, with coefficient -1."""

    columns: list[int]
    coefficients: np.ndarray


def _list_column_sets(values: np.ndarray, columns: list[int]) -> list[list[int]]:
    """Return subsets of `columns` that are observed together in `values`, (rows, columns).

    With all columns at once, missing values in unrelated ones would leave too few complete rows.
    """
    is_missing = np.isnan(values[:, columns])
    if not is_missing.any():
        return [columns]
    has_missing_values = is_missing.any(0)
    masks = [np.ones(len(columns), bool), ~has_missing_values, is_missing.mean(0) < MAX_SPORADIC_MISSING_SHARE]
    for index in np.flatnonzero(has_missing_values)[:MAX_MISSING_PATTERN_COUNT]:
        is_observed = ~is_missing[:, index]
        masks.append(~is_missing[is_observed].any(0))  # the columns that are observed wherever this one is
    distinct_column_sets = dict.fromkeys(tuple(compress(columns, mask)) for mask in masks)
    return [list(column_set) for column_set in distinct_column_sets]


def _find_windows(
    values: np.ndarray, input_columns: list[int], target_columns: list[int]
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Yield the longest runs of `input_columns`, plus `target_columns`, that have enough complete rows.

    Each window comes with the indices of the rows to fit. Consecutive windows overlap by half.
    """
    is_observed = np.isfinite(values)
    earlier_windows: list[set[int]] = []
    for column_count in WINDOW_COLUMN_COUNTS:
        stride = column_count // 2
        for start in range(0, max(1, len(input_columns) - stride), stride):
            window = input_columns[start : start + column_count] + target_columns
            if len(window) < 2 or any(earlier_window.issuperset(window) for earlier_window in earlier_windows):
                continue
            complete_rows = np.flatnonzero(is_observed[:, window].all(1))
            if len(complete_rows) >= len(window) + MIN_EXTRA_ROW_COUNT:
                earlier_windows.append(set(window))
                yield window, subsample_evenly(complete_rows, MAX_FITTED_ROW_COUNT)


def _select_predictors(standardised: np.ndarray, predictors: list[int], dependent: int) -> tuple[list[int], np.ndarray]:
    """Return the `predictors` of `dependent` that backward elimination retains, and their coefficients.

    Both index the columns of `standardised`, (rows, columns). Each round removes half of the insignificant predictors.
    """
    response = standardised[:, dependent]
    while predictors:
        design = standardised[:, predictors]
        inverse_gram = np.linalg.pinv(design.T @ design, PSEUDOINVERSE_CUTOFF, hermitian=True)
        coefficients = inverse_gram @ (design.T @ response)
        degrees_of_freedom = len(design) - len(predictors) - 1
        residual_variance = np.square(response - design @ coefficients).sum() / degrees_of_freedom
        standard_errors = np.sqrt(max(residual_variance, MIN_RESIDUAL_VARIANCE) * inverse_gram.diagonal())
        t_statistics = abs(coefficients) / standard_errors
        insignificant_count = int((t_statistics < MIN_T_STATISTIC).sum())
        if insignificant_count == 0:
            return predictors, coefficients
        removed_indices = t_statistics.argsort()[: math.ceil(insignificant_count / 2)]
        predictors = np.delete(predictors, removed_indices).tolist()
    return [], np.zeros(0)


def _fit_window(data: SearchData, window: list[int], rows: np.ndarray) -> Iterator[RegressionFit]:
    """Yield each near-exact regression, on `rows`, of a column of `window` on those before it.

    In a QR factorisation, the diagonal of R holds the norm of each column's residual on the earlier columns.
    """
    values = data.values[np.ix_(rows, window)]
    deviations = values.std(0)
    is_varying = deviations > data.float_errors[window]
    if is_varying.sum() < 2:
        return
    columns = np.array(window)[is_varying]
    deviations = deviations[is_varying]
    standardised = (values - values.mean(0))[:, is_varying] / deviations
    relative_residuals = abs(np.linalg.qr(standardised, "r").diagonal()) / np.sqrt(len(rows))

    cell_errors = data.rounding_steps[np.ix_(rows, columns)] + data.float_errors[columns]
    relative_error_variances = np.square(cell_errors / deviations).mean(0)
    rounding_limits = MAX_ROUNDING_RATIO * np.sqrt(relative_error_variances.cumsum())

    independent_indices: list[int] = []
    for index, residual in enumerate(relative_residuals):
        if residual < min(MAX_RELATIVE_RESIDUAL, rounding_limits[index]):
            predictors, standardised_coefficients = _select_predictors(standardised, independent_indices, index)
            if predictors:
                coefficients = standardised_coefficients * deviations[index] / deviations[predictors]
                yield RegressionFit(columns[[*predictors, index]].tolist(), np.append(coefficients, -1))
        if residual > MIN_PREDICTOR_RESIDUAL:
            independent_indices.append(index)


def fit_regressions(data: SearchData, input_columns: list[int], target_columns: list[int]) -> Iterator[RegressionFit]:
    """Yield the near-exact regressions within each window of `input_columns`, extended by `target_columns`."""
    for column_set in _list_column_sets(data.values, input_columns):
        for window, rows in _find_windows(data.values, column_set, target_columns):
            yield from _fit_window(data, window, rows)
