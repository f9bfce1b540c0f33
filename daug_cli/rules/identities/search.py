"""The search for the identities of a table."""

from collections.abc import Iterator

import numpy as np

from daug_cli.data.schema import DAY_SECONDS
from daug_cli.rules.identities.identity import Identity, check_zero_factors, compute_logarithms, describe_identity
from daug_cli.rules.identities.regression import SearchData, fit_regressions
from daug_cli.rules.identities.verification import Equation, verify_regression
from daug_cli.rules.training_cells import TrainingCells

MAX_EXPONENT = 3
PRINTING_ERROR = 1e-5  # of a column's range in a sum, and of each factor in a product
ROUNDED_STORAGE_ERROR = 1e-15  # of a rounded column's largest magnitude: the precision of float64
UNROUNDED_STORAGE_ERROR = 2e-7  # of an unrounded column's largest magnitude: the precision of float32


def _build_sum_data(values: np.ndarray, steps: np.ndarray) -> SearchData:
    """Return the data for sums of `values`, (rows, columns), which are rounded to `steps`, (columns,)."""
    minima = np.fmin.reduce(values)
    ranges = np.fmax.reduce(values) - minima
    largest_magnitudes = abs(np.nan_to_num(values)).max(0)
    storage_errors = np.where(steps > 0, ROUNDED_STORAGE_ERROR, UNROUNDED_STORAGE_ERROR) * largest_magnitudes
    float_errors = PRINTING_ERROR * ranges + storage_errors
    return SearchData("sum", values, np.broadcast_to(steps, values.shape), float_errors)


def _build_product_data(values: np.ndarray, steps: np.ndarray) -> SearchData:
    """Return the data for products of `values`, (rows, columns), which are rounded to `steps`, (columns,)."""
    logarithms = compute_logarithms(values)
    logarithm_steps = steps * np.exp(-logarithms)  # d log x = dx / x
    return SearchData("product", logarithms, logarithm_steps, np.full(len(steps), PRINTING_ERROR))


def _list_factor_columns(table: TrainingCells, values: np.ndarray) -> list[int]:
    """Return the columns that can be in a product: non-negative numbers with more than two distinct values."""
    has_negative_values = (values < 0).any(0)
    is_factor = ~table.is_date & (table.distinct_counts > 2) & ~has_negative_values
    return [column for column in table.paired_numeric_columns if is_factor[column]]


def _find_equations(table: TrainingCells, data: SearchData, columns: list[int]) -> Iterator[tuple[list[int], Equation]]:
    """Yield each verified equation among the inputs and the first target in `columns`, after its columns."""
    input_columns = [column for column in columns if table.is_input(column)]
    target_columns = [column for column in columns if not table.is_input(column)]
    for fit in fit_regressions(data, input_columns, target_columns[:1]):
        equation = verify_regression(data, fit)
        if equation is not None:
            yield fit.columns, equation


def _is_valid_product(factors: np.ndarray, exponents: np.ndarray) -> bool:
    """Return whether a product has small `exponents`, and holds in the rows of `factors`, (rows, terms), with zeros."""
    return bool(abs(exponents).max() <= MAX_EXPONENT and check_zero_factors(factors, exponents).all())


def infer_identities(table: TrainingCells, measurements: np.ndarray) -> Iterator[Identity]:
    """Yield the rules of kind `sum`, then `product`.

    `measurements`, (rows, columns), are the cells with NaN for each sentinel. Dates are fitted in days. A column is
    the dependent of at most one identity of each kind, and no identity lies within the columns of an earlier one.
    """
    units = np.where(table.is_date, DAY_SECONDS, 1)
    values = measurements / units
    steps = table.rounding_steps / units
    searches = (
        (_build_sum_data(values, steps), table.paired_numeric_columns),
        (_build_product_data(values, steps), _list_factor_columns(table, values)),
    )

    earlier_column_sets: list[set[int]] = []
    for data, searched_columns in searches:
        dependent_columns = set()
        for columns, equation in _find_equations(table, data, searched_columns):
            dependent_column = columns[-1]
            if dependent_column in dependent_columns:
                continue
            if any(column_set.issuperset(columns) for column_set in earlier_column_sets):
                continue
            if data.kind == "product" and not _is_valid_product(values[:, columns], equation.coefficients):
                continue
            earlier_column_sets.append(set(columns))
            dependent_columns.add(dependent_column)
            names = [table.get_column_name(column) for column in columns]
            yield Identity(
                kind=data.kind,
                columns=tuple(columns),
                description=describe_identity(data.kind, names, equation.coefficients, equation.constant),
                coefficients=equation.coefficients / units[columns],
                constant=equation.constant,
                tolerance=equation.tolerance,
            )
