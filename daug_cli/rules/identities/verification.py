"""Simplification of a regression's coefficients, and verification of the resulting equation on all rows."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from daug_cli.rules.identities.regression import (
    MAX_RELATIVE_RESIDUAL,
    MAX_ROUNDING_RATIO,
    MIN_EXTRA_ROW_COUNT,
    RegressionFit,
    SearchData,
)

MAX_SUM_DENOMINATORS = 1, 12, 100, 1000  # of the fractions that approximate a sum's coefficients
MAX_PRODUCT_DENOMINATORS = (1,)  # exponents are integers
SIMPLE_DENOMINATOR = 12  # halves, thirds, quarters and sixths are multiples of 1/12
MAX_SHORT_TERM_COUNT = 3
MAX_SIMPLE_MAGNITUDE_COUNT = 2  # of distinct absolute coefficients
MIN_EXTRA_DISTINCT_ROW_COUNT = MIN_EXTRA_ROW_COUNT // 2
TOLERANCE_MARGIN = 1e-7  # of the float error; it is added to the largest residual


class Equation(NamedTuple):
    """The inequality |coefficients · values - constant| <= tolerance."""

    coefficients: np.ndarray  # (terms,)
    constant: float
    tolerance: float


def _list_rational_coefficients(kind: str, fitted_coefficients: np.ndarray) -> list[np.ndarray]:
    """Return rational approximations, each (terms,), of `fitted_coefficients`, with the fewest non-integers first.

    The coefficients are approximated as fitted, and rescaled so that the smallest in magnitude is -1.
    """
    max_denominators = MAX_SUM_DENOMINATORS if kind == "sum" else MAX_PRODUCT_DENOMINATORS
    smallest_coefficient = fitted_coefficients[np.argmin(abs(fitted_coefficients))]
    approximations = []
    for coefficients in (fitted_coefficients, fitted_coefficients / -smallest_coefficient):
        for max_denominator in max_denominators:
            fractions = [Fraction(coefficient).limit_denominator(max_denominator) for coefficient in coefficients]
            approximations.append(np.array(fractions, float))
    return sorted(approximations, key=lambda approximation: np.count_nonzero(approximation % 1))


def _allows_rounding(coefficients: np.ndarray, is_rational: bool) -> bool:
    """Return whether an equation is simple enough to attribute its residuals to the rounding of its cells.

    With many free coefficients, columns that are merely correlated could be mistaken for a rounded identity.
    """
    if len(coefficients) <= MAX_SHORT_TERM_COUNT:
        return True
    if is_rational and not (SIMPLE_DENOMINATOR * coefficients % 1).any():
        return True
    return len(np.unique(abs(coefficients))) <= MAX_SIMPLE_MAGNITUDE_COUNT


def _fit_constant(
    kind: str, values: np.ndarray, coefficients: np.ndarray, term_steps: np.ndarray, float_error: float
) -> Equation | None:
    """Return the equation with the simplest constant that all rows satisfy within rounding, or None.

    `values` is (rows, terms). `term_steps`, (rows, terms), are the rounding steps of the terms, coefficients included.
    """
    sums = values @ coefficients
    deviation = sums.std()
    rounding_variance = np.square(term_steps).sum(1).mean() / 12  # a uniform error has variance step² / 12
    expected_deviation = np.sqrt(rounding_variance) + float_error
    largest_term_deviation = (abs(coefficients) * values.std(0)).max()
    if deviation > min(MAX_ROUNDING_RATIO * expected_deviation, MAX_RELATIVE_RESIDUAL * largest_term_deviation):
        return None

    median = float(np.median(sums))
    constants = (0.0, round(median), median) if kind == "sum" else (0.0, median)
    max_rounding_errors = term_steps.sum(1) / 2
    for constant in constants:
        offset = abs(constant - median)
        residuals = abs(sums - constant)
        is_centred = offset <= deviation + float_error
        if is_centred and (residuals <= max_rounding_errors + offset + float_error).all():
            return Equation(coefficients, constant, float(residuals.max() + TOLERANCE_MARGIN * float_error))
    return None


def verify_regression(data: SearchData, fit: RegressionFit) -> Equation | None:
    """Return the simplest equation near `fit` that all complete rows of `data` satisfy, or None."""
    is_complete = np.isfinite(data.values[:, fit.columns]).all(1)
    values = data.values[:, fit.columns][is_complete]
    rounding_steps = data.rounding_steps[:, fit.columns][is_complete]
    distinct_row_count = len(np.unique(values, axis=0))
    if distinct_row_count < len(fit.columns) + MIN_EXTRA_DISTINCT_ROW_COUNT:
        return None

    candidates = _list_rational_coefficients(data.kind, fit.coefficients)
    rational_count = len(candidates)
    if data.kind == "sum":
        candidates.append(fit.coefficients)
    for index, coefficients in enumerate(candidates):
        if not coefficients.all():
            continue
        if _allows_rounding(coefficients, is_rational=index < rational_count):
            term_steps = rounding_steps * abs(coefficients)
        else:
            term_steps = np.zeros_like(rounding_steps)
        float_error = data.float_errors[fit.columns] @ abs(coefficients)
        equation = _fit_constant(data.kind, values, coefficients, term_steps, float_error)
        if equation is not None:
            return equation
    return None
