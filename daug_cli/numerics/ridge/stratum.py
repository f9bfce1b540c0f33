"""The terms that a group of rows with one leverage adds to the equations of `fixed_point`, in its notation."""

import numpy as np

from daug_cli.numerics.ridge.moments import Moments
from daug_cli.numerics.ridge.pencil import Pencil


def compute_deviation_weights(alpha: float, copy_count: float, leverage: float) -> tuple[float, float]:
    """Return the weight of Λ̄ in R⁻¹, and minus its derivative by `leverage`, tr(Λ̄R)/n, for a finite `copy_count`.

    They are (K-1) b and (K-1) b², where b is the effective weight of each of a row's K-1 deviations from its mean copy.
    """
    b = alpha / (copy_count + alpha * leverage)
    return (copy_count - 1) * b, (copy_count - 1) * b**2


class EffectiveWeights:
    """w, D and B at given leverages, computed in the eigenbasis of √W A √W, where a small λ causes no cancellation."""

    def __init__(self, coefficients: np.ndarray, leverages: np.ndarray, alpha: float, copy_count: float) -> None:
        root_weights = np.sqrt([1 - alpha, alpha])
        eigenvalues, eigenvectors = np.linalg.eigh(root_weights[:, None] * (coefficients @ leverages) * root_weights)
        shrinkage = 1 / (1 + np.maximum(eigenvalues, 0))
        self._basis = root_weights[:, None] * eigenvectors
        rotated_coefficients = np.einsum("ai,abk,bj->ijk", self._basis, coefficients, self._basis)
        self._shrunk_coefficients = rotated_coefficients * np.outer(shrinkage, shrinkage)[..., None]

        self.column_weights = (self._basis * shrinkage) @ self._basis.T  # B, (2, 2)
        self.matrix_weights = np.einsum("iik,i->k", rotated_coefficients, shrinkage)  # w, (matrices,)
        self.slope = np.einsum("ijk,ijl->kl", self._shrunk_coefficients, rotated_coefficients)  # D
        self.deviation_weight = alpha
        self._deviation_slope = 0.0
        if np.isfinite(copy_count):
            self.deviation_weight, self._deviation_slope = compute_deviation_weights(alpha, copy_count, leverages[-1])
            self.matrix_weights[-1] += self.deviation_weight
            self.slope[-1, -1] += self._deviation_slope

    def compute_noise(self, column_residuals: np.ndarray, deviation_residual: float) -> np.ndarray:
        """Return v⁰, (matrices,), from the residuals' second moments: the columns', (2, 2), and the deviations'."""
        noise = np.einsum("ijk,ij->k", self._shrunk_coefficients, self._basis.T @ column_residuals @ self._basis)
        noise[-1] += self._deviation_slope * deviation_residual
        return noise


class StratumTerms:
    """The `moments` of a stratum at one α and K, in the basis of `pencil`."""

    def __init__(self, moments: Moments, pencil: Pencil, alpha: float, copy_count: float) -> None:
        self._alpha = alpha
        self._copy_count = copy_count
        self._copy_target_variance = moments.copy_target_variance
        self._copy_cross_covariance = pencil.change_basis(moments.copy_cross_covariance)
        self._cross = np.array(pencil.change_basis(moments.cross))
        self._target_products = moments.target_products.copy()
        self._coefficients = moments.coefficients
        if np.isfinite(copy_count):  # the mean of K copies retains 1/K of their covariance
            self._coefficients = np.dstack([moments.coefficients, [[0, 0], [0, 1 / copy_count]]])
            self._cross[1, 1] += self._copy_cross_covariance / copy_count
            self._target_products[1, 1] += moments.copy_target_variance / copy_count

    def compute_weights(self, leverages: np.ndarray) -> EffectiveWeights:
        """Return the weights at the stratum's `leverages`, (matrices,)."""
        return EffectiveWeights(self._coefficients, leverages, self._alpha, self._copy_count)

    def compute_right_side(self, weights: EffectiveWeights) -> np.ndarray:
        """Return the stratum's term of R⁻¹θ̄, (p, outputs)."""
        right_side = np.tensordot(weights.column_weights, self._cross, 2)
        return right_side + weights.deviation_weight * self._copy_cross_covariance

    def compute_noise(self, weights: EffectiveWeights, theta: np.ndarray, quadratic_forms: np.ndarray) -> np.ndarray:
        """Return v⁰, (matrices,), for θ̄ = `theta`, (p, outputs). `quadratic_forms` is tr(θ̄ᵀ S_k θ̄), (matrices,)."""
        output_count = theta.shape[1]
        mean_forms = quadratic_forms / output_count
        alignments = np.tensordot(self._cross, theta, 2) / output_count
        column_residuals = self._target_products - alignments - alignments.T + self._coefficients @ mean_forms
        deviation_cross_term = 2 * np.vdot(theta, self._copy_cross_covariance) / output_count
        deviation_residual = self._copy_target_variance - deviation_cross_term + mean_forms[-1]
        return weights.compute_noise(column_residuals, deviation_residual)
