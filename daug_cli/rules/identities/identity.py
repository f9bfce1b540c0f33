"""The rule of kind `sum` or `product`, and its printed equation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.rules.base import Rule


def compute_logarithms(values: np.ndarray) -> np.ndarray:
    """Return the elementwise logarithms of `values`, with NaN where a value is not positive."""
    return np.log(values, where=values > 0, out=np.full(values.shape, np.nan))


def check_zero_factors(values: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """Return a mask, (rows,), of the rows in which both sides of a product are zero, or neither is.

    `values` is (rows, terms), and the signs of `exponents`, (terms,), give the sides. A row with NaN passes.
    """
    is_zero = values == 0
    is_left_zero = is_zero[:, exponents > 0].any(1)
    is_right_zero = is_zero[:, exponents < 0].any(1)
    return (is_left_zero == is_right_zero) | np.isnan(values).any(1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Identity(Rule):
    """The rule |coefficients · cells - constant| <= tolerance, on the cells' logarithms if `kind` is `product`."""

    coefficients: np.ndarray  # one for each of `columns`
    constant: float
    tolerance: float

    def _compute_residuals(self, cells: np.ndarray) -> np.ndarray:
        values = cells[:, self.columns]
        if self.kind == "product":
            values = compute_logarithms(values)
        return values @ self.coefficients - self.constant

    def check_equation(self, cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows of `cells`, (rows, columns), that satisfy the equation.

        A training row fails only on a missing cell, a sentinel or a zero factor.
        """
        return abs(self._compute_residuals(cells)) <= self.tolerance

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows of `cells`, (rows, columns), that pass each check their anchors pass."""
        is_valid = self.check_equation(cells) | ~self.check_equation(anchor_cells)
        if self.kind == "product":
            has_valid_zeros = check_zero_factors(cells[:, self.columns], self.coefficients)
            anchor_has_valid_zeros = check_zero_factors(anchor_cells[:, self.columns], self.coefficients)
            is_valid &= has_valid_zeros | ~anchor_has_valid_zeros
        return is_valid

    def solve_column(self, cells: np.ndarray, column: int) -> np.ndarray:
        """Return the values of `column`, (rows,), that satisfy the identity given the other `cells` of each row."""
        coefficient = self.coefficients[self.columns.index(column)]
        excess = self._compute_residuals(cells) / coefficient
        if self.kind == "product":
            return cells[:, column] * np.exp(-excess)
        return cells[:, column] - excess


def _format_term(kind: str, name: str, magnitude: float) -> str:
    if magnitude == 1:
        return name
    if kind == "product":
        return f"{name} ** {magnitude:g}"
    return f"{magnitude:.6g} * {name}"


def describe_identity(kind: str, names: Sequence[str], coefficients: np.ndarray, constant: float) -> str:
    """Return an equation such as `a + b = total`, with the majority sign of `coefficients`, (terms,), on the left."""
    if (coefficients < 0).sum() > (coefficients > 0).sum():
        coefficients = -coefficients
        constant = -constant
    left_terms: list[str] = []
    right_terms: list[str] = []
    for name, coefficient in zip(names, coefficients, strict=True):
        terms = left_terms if coefficient > 0 else right_terms
        terms.append(_format_term(kind, name, abs(coefficient)))

    if constant != 0 or not right_terms:
        if kind == "product":
            right_terms.append(f"{np.exp(constant):.6g}")
        elif constant < 0 and right_terms:
            left_terms.append(f"{-constant:.6g}")
        else:
            right_terms.append(f"{constant:z.6g}")
    operator = " * " if kind == "product" else " + "
    return f"{operator.join(left_terms)} = {operator.join(right_terms)}"
