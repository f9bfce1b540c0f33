"""The deterministic equivalent of ridge regression with augmentation, at any number of copies.

With the moments written as Σ_ab = Σ_k C_abk S_k, the unknowns are the leverages a_k = tr(S_k R)/n:

    A = Σ_k C_k a_k      B = W (I + A W)⁻¹      w_k = tr(C_k B)      R = (Σ_k w_k S_k + offset)⁻¹

Let D = -∂w/∂a and G_kl = tr(S_k R S_l R)/n. The fixed point's Jacobian is G D, so Newton's step is a solve of size
at most 4. The same two matrices give the covariance of θ̂, R (Σ_k v_k S_k) R/n with v = (I - D G)⁻¹ v⁰, where v⁰
comes from the mean estimator's residuals. With infinitely many copies αΛ̄ is part of the offset. With K of them Λ̄ is
the last S_k, and the K-1 deviations from the mean copy are further columns, each of weight α/K.

In the stratified form, each stratum of rows has its own S_k and A, and its w and v⁰ are multiplied by its share of the
rows. The equations are otherwise the same, with a block-diagonal D.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.numerics.ridge.errors import ConvergenceError
from daug_cli.numerics.ridge.moments import SecondMoments
from daug_cli.numerics.ridge.pencil import Pencil, Resolvent
from daug_cli.numerics.ridge.risk import Risk, compute_risk
from daug_cli.numerics.ridge.stratum import EffectiveWeights, StratumTerms

RESIDUAL_TOLERANCE = 1e-13  # on the fixed point's residual, relative to the largest leverage
MAX_STEP_COUNT = 200
MAX_ESTIMATED_RADIUS = 0.8  # of a Jacobian from a reused G; nearer to 1, the step would amplify its error
LEVERAGE_GROWTH_FACTOR = 4  # applied until the map contracts


@dataclass(frozen=True)
class NewtonSettings:
    """When Newton's method stops, and when it recomputes G, which costs a matrix product for each dense S_k."""

    step_tolerance: float  # relative to the largest leverage
    max_residual_ratio: float  # G is reused while each residual is below this fraction of the previous one


class FixedPointSystem:
    """The equations at one (λ, α, K), in the basis of `pencil`. Each solution is the next one's warm start.

    `pencil` has the matrices of each of `strata` in turn, and `fractions`, (strata,), are their shares of the rows.
    """

    def __init__(
        self,
        strata: Sequence[StratumTerms],
        fractions: np.ndarray,
        pencil: Pencil,
        test_moments: SecondMoments,
        settings: NewtonSettings,
    ) -> None:
        self._strata = strata
        self._fractions = fractions
        self._pencil = pencil
        self._settings = settings
        test_cross = pencil.change_basis(test_moments.cross)
        self._test_moments = SecondMoments(pencil.test_gram, test_cross, test_moments.target_square)
        self._resolvent_traces = np.zeros(len(pencil.matrices))  # n times the last solution's leverages
        self._relative_pair_traces: np.ndarray | None = None  # see `_estimate_pair_traces`

    def compute_risk(self, n: int) -> tuple[Risk, Resolvent]:
        """Return the risk and the resolvent for the sample size `n`."""
        weights, resolvent = self._find_fixed_point(n)
        right_sides = [stratum.compute_right_side(item) for stratum, item in zip(self._strata, weights, strict=True)]
        theta = resolvent.multiply_columns(np.tensordot(self._fractions, right_sides, 1))

        quadratic_forms = self._pencil.compute_quadratic_forms(theta).reshape(len(self._strata), -1)
        noises = [
            stratum.compute_noise(item, theta, forms)
            for stratum, item, forms in zip(self._strata, weights, quadratic_forms, strict=True)
        ]
        noise = self._concatenate_terms(noises)
        feedback = self._build_slope(weights) @ self._compute_pair_traces(resolvent) / n
        amplified_noise = np.linalg.solve(np.eye(len(noise)) - feedback, noise)
        variance = amplified_noise @ resolvent.compute_test_traces(self._test_moments.gram) / n
        return compute_risk(theta, variance, self._test_moments), resolvent

    def _concatenate_terms(self, terms: Sequence[np.ndarray]) -> np.ndarray:
        """Return each stratum's `terms`, (its matrices,), times its fraction, as (matrices,)."""
        return (self._fractions[:, None] * terms).ravel()

    def _build_slope(self, weights: Sequence[EffectiveWeights]) -> np.ndarray:
        """Return the block-diagonal D, (matrices, matrices)."""
        slopes = np.array([item.slope for item in weights])
        return np.einsum("gh,gkl->gkhl", np.diag(self._fractions), slopes).reshape(len(self._pencil.matrices), -1)

    def _compute_pair_traces(self, resolvent: Resolvent) -> np.ndarray:
        """Return nG, (matrices, matrices), and keep it for `_estimate_pair_traces`."""
        self._relative_pair_traces = resolvent.pair_traces / (np.square(resolvent.traces).sum() or 1)
        return resolvent.pair_traces

    def _estimate_pair_traces(self, resolvent: Resolvent) -> np.ndarray:
        """Return the last exact nG, rescaled as if R had only been multiplied by a number."""
        if self._relative_pair_traces is None:
            return self._compute_pair_traces(resolvent)
        return self._relative_pair_traces * np.square(resolvent.traces).sum()

    def _find_fixed_point(self, n: int) -> tuple[list[EffectiveWeights], Resolvent]:
        """Return each stratum's weights and R at the fixed point for the sample size `n`."""
        leverages = self._resolvent_traces / n
        previous_residual_size = np.inf
        for _ in range(MAX_STEP_COUNT):
            stratum_leverages = leverages.reshape(len(self._strata), -1)
            weights = [stratum.compute_weights(a) for stratum, a in zip(self._strata, stratum_leverages, strict=True)]
            matrix_weights = self._concatenate_terms([item.matrix_weights for item in weights])
            resolvent = self._pencil.compute_resolvent(matrix_weights)
            mapped_leverages = resolvent.traces / n
            residual = mapped_leverages - leverages
            residual_size = abs(residual).max()

            slope = self._build_slope(weights)
            jacobian = self._estimate_pair_traces(resolvent) @ slope / n
            is_fast = residual_size / previous_residual_size < self._settings.max_residual_ratio
            if not is_fast or _compute_spectral_radius(jacobian) > MAX_ESTIMATED_RADIUS:
                jacobian = self._compute_pair_traces(resolvent) @ slope / n
            previous_residual_size = residual_size
            # The map is increasing and concave, so Newton's method converges from wherever the map contracts.
            if _compute_spectral_radius(jacobian) >= 1:
                leverages = LEVERAGE_GROWTH_FACTOR * mapped_leverages
                continue
            step = np.linalg.solve(np.eye(len(residual)) - jacobian, residual)
            scale = abs(mapped_leverages).max()
            if abs(step).max() <= self._settings.step_tolerance * scale or residual_size <= RESIDUAL_TOLERANCE * scale:
                self._resolvent_traces = n * leverages
                return weights, resolvent
            leverages = leverages + step
        raise ConvergenceError(f"the deterministic equivalent did not converge at n = {n}")


def _compute_spectral_radius(jacobian: np.ndarray) -> float:
    return abs(np.linalg.eigvals(jacobian)).max()
