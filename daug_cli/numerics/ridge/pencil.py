"""The resolvent R = (Σ_k weights[k] · S_k + offset)⁻¹ of fixed symmetric matrices S_k, and the traces of the theory."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy.linalg import inv
lazy from scipy.linalg.lapack import dtrtri


def convert_to_dense(matrix: np.ndarray) -> np.ndarray:
    """Return `matrix`, which is (p, p) or a diagonal (p,), as (p, p)."""
    return np.diag(matrix) if matrix.ndim == 1 else matrix


def _flatten_matrices(matrices: np.ndarray) -> np.ndarray:
    return matrices.reshape(len(matrices), -1)


def compute_inverse_root(matrix: np.ndarray) -> np.ndarray:
    """Return L, (p, p), with L Lᵀ = matrix⁻¹, for a positive definite `matrix`."""
    inverse_root, _ = dtrtri(np.linalg.cholesky(matrix).T, overwrite_c=True)
    return inverse_root


@dataclass(frozen=True)
class Resolvent:
    """A pencil's inverse at given weights. If the pencil is diagonal, each (p, p) here is (p,)."""

    inverse: np.ndarray  # R, (p, p)
    matrices: np.ndarray  # S_k, (matrices, p, p)

    @cached_property
    def traces(self) -> np.ndarray:
        """tr(S_k R), (matrices,)."""
        return _flatten_matrices(self.matrices) @ self.inverse.ravel()

    @cached_property
    def _products(self) -> np.ndarray:
        """S_k R, (matrices, p, p)."""
        if self.inverse.ndim == 1:
            return self.matrices * self.inverse
        return (self.matrices.reshape(-1, len(self.inverse)) @ self.inverse).reshape(self.matrices.shape)

    @cached_property
    def pair_traces(self) -> np.ndarray:
        """tr(S_k R S_l R), (matrices, matrices)."""
        transposes = self._products if self.inverse.ndim == 1 else self._products.mT
        return _flatten_matrices(self._products) @ _flatten_matrices(transposes).T

    def compute_test_traces(self, test_gram: np.ndarray) -> np.ndarray:
        """Return tr(test_gram R S_k R), (matrices,), for `test_gram` of shape (p, p)."""
        test_gram = test_gram.astype(self.inverse.dtype, copy=False)
        weighted_inverse = np.diag(test_gram) * self.inverse if self.inverse.ndim == 1 else self.inverse @ test_gram
        return _flatten_matrices(self._products) @ weighted_inverse.ravel()

    def multiply_columns(self, columns: np.ndarray) -> np.ndarray:
        """Return R · `columns`, both of shape (p, columns)."""
        return self.inverse[:, None] * columns if self.inverse.ndim == 1 else self.inverse @ columns


@dataclass(frozen=True)
class Pencil:
    """The matrices Σ_k weights[k] · S_k + offset, as a function of the weights.

    It is either dense, or diagonal in `basis`: then every array is in that basis, and a resolvent costs O(p).
    """

    matrices: np.ndarray  # S_k, (matrices, p, p), or (matrices, p) with a basis
    offset: np.ndarray  # of the shape of one
    test_gram: np.ndarray  # (p, p)
    basis: np.ndarray | None = None  # (p, p)

    def replace_identity_terms(self, offset_scale: float, extra_scales: list[float]) -> Pencil:
        """Return this pencil with the offset `offset_scale` · I, and a further S_k = scale · I for each extra scale.

        `basis` must be orthonormal.
        """
        ones = np.ones(len(self.offset))
        extra_matrices = [scale * ones for scale in extra_scales]
        return replace(self, matrices=np.array([*self.matrices, *extra_matrices]), offset=offset_scale * ones)

    def change_basis(self, columns: np.ndarray) -> np.ndarray:
        """Return the cross moments `columns`, (..., p, outputs), in the pencil's basis."""
        return columns if self.basis is None else self.basis.T @ columns

    def compute_resolvent(self, weights: np.ndarray) -> Resolvent:
        """Return the resolvent at `weights`, (matrices,)."""
        weighted_sum = np.tensordot(weights.astype(self.matrices.dtype), self.matrices, 1) + self.offset
        if self.basis is not None:
            return Resolvent(1 / weighted_sum, self.matrices)
        return Resolvent(inv(weighted_sum, assume_a="pos", overwrite_a=True, check_finite=False), self.matrices)

    def compute_quadratic_forms(self, theta: np.ndarray) -> np.ndarray:
        """Return θᵀ S_k θ, (matrices,), summed over the columns of `theta`, (p, outputs)."""
        if self.basis is not None:
            return self.matrices @ np.square(theta).sum(1)
        return _flatten_matrices(self.matrices) @ (theta @ theta.T).astype(self.matrices.dtype).ravel()

    def restore_basis(self, resolvent: Resolvent) -> np.ndarray:
        """Return R, (p, p), in the basis of the features."""
        return resolvent.inverse if self.basis is None else (self.basis * resolvent.inverse) @ self.basis.T


def diagonalise_pencil(matrix: np.ndarray, offset: np.ndarray, test_gram: np.ndarray) -> Pencil:
    """Return the pencil of one `matrix`, (p, p), and a diagonal `offset`, (p,), by a generalised eigendecomposition."""
    scale = offset**-0.5
    eigenvalues, eigenvectors = np.linalg.eigh(scale[:, None] * matrix * scale)
    basis = scale[:, None] * eigenvectors
    # Rounding leaves noise in place of zero eigenvalues, which would act as signal at a very small λ.
    noise_threshold = eigenvalues[-1] * len(eigenvalues) ** 0.5 * np.finfo(float).eps
    eigenvalues[eigenvalues < noise_threshold] = 0
    return Pencil(eigenvalues[None], np.ones(len(eigenvalues)), basis.T @ test_gram @ basis, basis)
