"""The population moments on which the ridge theory depends. They are independent of n, λ and α."""

from dataclasses import dataclass

import numpy as np

# `Moments.coefficients` for the matrices E φφᵀ, the symmetric part of E φμxᵀ, and E μxμxᵀ.
GENERAL_COEFFICIENTS = np.array([[[1.0, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1]]])


@dataclass(frozen=True)
class SecondMoments:
    """The uncentred second moments of features φ and targets y."""

    gram: np.ndarray  # E φφᵀ, (p, p)
    cross: np.ndarray  # E φyᵀ, (p, outputs)
    target_square: float  # E y², averaged over the outputs

    def change_basis(self, basis: np.ndarray) -> SecondMoments:
        """Return the moments of the features basisᵀφ, for `basis` of shape (p, p)."""
        return SecondMoments(basis.T @ self.gram @ basis, basis.T @ self.cross, self.target_square)


@dataclass(frozen=True, eq=False, kw_only=True)
class Moments:
    """The moments of a row and its copies.

    Column 0 is the original row and column 1 the mean copy: u = (φ, μx) and v = (y, μy). The theory uses
    Σ_ab = E u_a u_bᵀ only in symmetric sums, so it is stored symmetrised, as Σ_k coefficients[a, b, k] · matrices[k].
    One matrix is enough when μx is a multiple of φ.
    """

    matrices: list[np.ndarray]  # each (p, p)
    coefficients: np.ndarray  # (2, 2, len(matrices))
    cross: np.ndarray  # E u_a v_bᵀ, (2, 2, p, outputs)
    target_products: np.ndarray  # E v_a v_b, averaged over the outputs, (2, 2)
    copy_covariance: np.ndarray  # Λ̄, of a copy's features given its row: (p, p), or (p,) if it is diagonal
    copy_cross_covariance: np.ndarray  # Ω̄, of a copy's features with its targets, (p, outputs)
    copy_target_variance: float  # ω̄, of a copy's targets, averaged over the outputs
    probe: np.ndarray | None = None  # some rows' features and two independent deviations of their copies, (3, rows, p)


def build_identity_moments(row_moments: SecondMoments) -> Moments:
    """Return the moments without augmentation, where every copy equals its row."""
    return Moments(
        matrices=[row_moments.gram],
        coefficients=np.ones((2, 2, 1)),
        cross=np.broadcast_to(row_moments.cross, (2, 2, *row_moments.cross.shape)),
        target_products=np.full((2, 2), row_moments.target_square),
        copy_covariance=np.zeros(len(row_moments.gram)),
        copy_cross_covariance=np.zeros_like(row_moments.cross),
        copy_target_variance=0.0,
    )


def sum_feature_products(phi: np.ndarray, mean_phi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sums over rows of the symmetric part of φμxᵀ and of μxμxᵀ, each (p, p), from two (rows, p) arrays."""
    mixed_gram = phi.T @ mean_phi
    return (mixed_gram + mixed_gram.T) / 2, mean_phi.T @ mean_phi


def sum_target_products(
    u: tuple[np.ndarray, np.ndarray], v: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sums over rows for `Moments.cross` and `Moments.target_products`.

    `u` has the two columns' features, each (rows, p), and `v` their targets, each (rows, outputs).
    """
    output_count = v[0].shape[1]
    cross = np.array([[u_a.T @ v_b for v_b in v] for u_a in u])
    target_products = np.array([[np.vdot(v_a, v_b) / output_count for v_b in v] for v_a in v])
    return cross, target_products


class CopyAccumulator:
    """The mean of each row's copies, and their sample covariances summed over the rows.

    Welford's update keeps Λ̄ accurate when the copies barely differ, and needs only one copy at a time. The covariances
    are unbiased once all `copy_count` copies have been added.
    """

    def __init__(self, phi: np.ndarray, y: np.ndarray, copy_count: int) -> None:
        feature_count = phi.shape[1]
        self.mean_phi = np.zeros_like(phi)  # (rows, p)
        self.mean_y = np.zeros_like(y)  # (rows, outputs)
        self.covariance = np.zeros((feature_count, feature_count))
        self.cross_covariance = np.zeros((feature_count, y.shape[1]))
        self.target_variance = np.zeros(())
        self._copy_count = copy_count
        self._added_count = 0

    def add_copies(self, phi: np.ndarray, y: np.ndarray) -> None:
        """Add copies with the features `phi`, (copies, rows, p), and the targets `y`, (copies, rows, outputs)."""
        for copy_phi, copy_y in zip(phi, y, strict=True):
            self._added_count += 1
            phi_deviation = copy_phi - self.mean_phi
            y_deviation = copy_y - self.mean_y
            self.mean_phi += phi_deviation / self._added_count
            self.mean_y += y_deviation / self._added_count
            if self._added_count > 1:
                weight = (self._added_count - 1) / self._added_count / (self._copy_count - 1)
                self.covariance += weight * (phi_deviation.T @ phi_deviation)
                self.cross_covariance += weight * (phi_deviation.T @ y_deviation)
                self.target_variance += weight * np.square(y_deviation).mean(1).sum()
