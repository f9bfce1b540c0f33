"""The solvers of the deterministic equivalent, and the check of its assumption. `fixed_point` derives the equations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from daug_cli.numerics.ridge.fixed_point import FixedPointSystem, NewtonSettings
from daug_cli.numerics.ridge.moments import Moments, SecondMoments
from daug_cli.numerics.ridge.pencil import Pencil, Resolvent, convert_to_dense, diagonalise_pencil
from daug_cli.numerics.ridge.risk import Point, Risk
from daug_cli.numerics.ridge.stratum import StratumTerms

MAX_OMITTED_FRACTION = 0.05
MAX_FLOAT32_CONDITION_NUMBER = 1e5


@dataclass(frozen=True)
class Solution:
    """The deterministic equivalent at one grid point."""

    point: Point
    risk: Risk
    omitted_fraction: float  # see `_compute_omitted_fraction`

    @property
    def is_reliable(self) -> bool:
        """Whether a row's copy covariance Λ(z) may be replaced by its mean Λ̄, as the formula assumes."""
        return self.omitted_fraction <= MAX_OMITTED_FRACTION


def _compute_omitted_fraction(probe: np.ndarray | None, resolvent: Resolvent, alpha: float) -> float:
    """Return the fraction of E tr((R H)²), for a row's H = φφᵀ + αΛ(z), that treating Λ(z) as constant omits.

    It is of order 1/p when Λ(z) has many comparable eigenvalues, and of order 1 when it has a low-rank part.
    """
    if probe is None:
        return 0.0
    phi, first_deviation, second_deviation = probe
    resolved_phi = resolvent.multiply_columns(phi.T).T
    resolved_deviation = resolvent.multiply_columns(first_deviation.T).T
    row_term = _compute_mean_square_product(resolved_phi, phi)
    mixed_term = _compute_mean_square_product(resolved_phi, first_deviation)
    deviation_term = _compute_mean_square_product(resolved_deviation, second_deviation)
    omitted_terms = 2 * alpha * mixed_term + alpha**2 * deviation_term
    if not omitted_terms:
        return 0.0
    return float(omitted_terms / (row_term + omitted_terms))


def _compute_mean_square_product(left: np.ndarray, right: np.ndarray) -> float:
    """Return the mean square of the row-wise inner products of two (rows, p) arrays."""
    return np.square((left * right).sum(1)).mean()


class Solver:
    """A form of the equivalent for `strata`, whose shares of the rows are `fractions`. It is thread-safe.

    `probe` is as `Moments.probe`, for all rows.
    """

    newton_settings: ClassVar[NewtonSettings]

    def __init__(
        self, strata: Sequence[Moments], fractions: np.ndarray, test_moments: SecondMoments, probe: np.ndarray | None
    ) -> None:
        self._strata = strata
        self._fractions = fractions
        self._test_moments = test_moments
        self._probe = probe

    def solve_sizes(
        self, sample_sizes: Sequence[int], ridge: float, alpha: float, copy_count: float
    ) -> Iterator[Solution]:
        """Yield the solution at each of `sample_sizes`, in descending order."""
        system = self._build_system(self._build_pencil(ridge, alpha, copy_count), alpha, copy_count)
        for n in sorted(sample_sizes, reverse=True):
            yield self._build_solution(Point(n, ridge, alpha, copy_count), *system.compute_risk(n))

    def solve_point(self, point: Point) -> tuple[Solution, np.ndarray]:
        """Return the solution at `point` and its resolvent R, (p, p)."""
        pencil = self._build_pencil(point.ridge, point.alpha, point.copies)
        risk, resolvent = self._build_system(pencil, point.alpha, point.copies).compute_risk(point.n)
        return self._build_solution(point, risk, resolvent), pencil.restore_basis(resolvent)

    def _build_system(self, pencil: Pencil, alpha: float, copy_count: float) -> FixedPointSystem:
        strata = [StratumTerms(moments, pencil, alpha, copy_count) for moments in self._strata]
        return FixedPointSystem(strata, self._fractions, pencil, self._test_moments, self.newton_settings)

    def _build_solution(self, point: Point, risk: Risk, resolvent: Resolvent) -> Solution:
        return Solution(point, risk, _compute_omitted_fraction(self._probe, resolvent, point.alpha))

    def _build_pencil(self, ridge: float, alpha: float, copy_count: float) -> Pencil:
        """Return the dense pencil."""
        matrices = []
        offset = ridge * np.eye(len(self._test_moments.gram))
        for moments, fraction in zip(self._strata, self._fractions, strict=True):
            matrices += moments.matrices
            if np.isfinite(copy_count):
                matrices.append(convert_to_dense(moments.copy_covariance))
            else:
                offset += fraction * alpha * convert_to_dense(moments.copy_covariance)
        return Pencil(np.array(matrices), offset, self._test_moments.gram)


class StratifiedSolver(Solver):
    """The stratified form. Its tolerance is far below the theory's own error."""

    newton_settings = NewtonSettings(step_tolerance=3e-4, max_residual_ratio=0.5)

    def _build_pencil(self, ridge: float, alpha: float, copy_count: float) -> Pencil:
        """Return the dense pencil. It is in float32, which is twice as fast, if λ bounds its condition number."""
        pencil = super()._build_pencil(ridge, alpha, copy_count)
        if np.trace(pencil.matrices, axis1=1, axis2=2).max() > MAX_FLOAT32_CONDITION_NUMBER * ridge:
            return pencil
        return replace(pencil, matrices=pencil.matrices.astype(np.float32), offset=pencil.offset.astype(np.float32))


class EquivalentSolver(Solver):
    """The paper's form, which has one stratum, with as few decompositions as its moments allow."""

    newton_settings = NewtonSettings(step_tolerance=1e-8, max_residual_ratio=0)

    def __init__(self, moments: Moments, test_moments: SecondMoments) -> None:
        super().__init__([moments], np.ones(1), test_moments, moments.probe)
        self._moments = moments
        self._has_one_matrix = len(moments.matrices) == 1  # then Λ̄ must be given as a diagonal
        self._isotropic_pencil: Pencil | None = None  # if Λ̄ is a multiple of I, one basis serves every λ, α and K
        if self._has_one_matrix and np.ptp(moments.copy_covariance) == 0:
            unit_offset = np.ones(len(test_moments.gram))
            self._isotropic_pencil = diagonalise_pencil(moments.matrices[0], unit_offset, test_moments.gram)

    def _build_pencil(self, ridge: float, alpha: float, copy_count: float) -> Pencil:
        covariance = self._moments.copy_covariance
        if self._isotropic_pencil is not None:
            if np.isfinite(copy_count):
                return self._isotropic_pencil.replace_identity_terms(ridge, [covariance[0]])
            return self._isotropic_pencil.replace_identity_terms(ridge + alpha * covariance[0], [])
        if self._has_one_matrix and np.isinf(copy_count):
            return diagonalise_pencil(self._moments.matrices[0], alpha * covariance + ridge, self._test_moments.gram)
        return super()._build_pencil(ridge, alpha, copy_count)
