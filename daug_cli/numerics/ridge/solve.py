"""Ridge regression for many λ at once, and the weighted rows to which augmentation reduces."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.linalg import cho_solve, lapack

MAX_CHOLESKY_SHIFT_COUNT = 4  # up to here a factorisation for each λ is faster than one reduction for all
MIN_TRIDIAGONAL_SIZE = 3
LAPACK_BLOCK_SIZE = 64  # determines the workspace sizes


def compute_expected_weights(gain: float | np.ndarray, alpha: float) -> float | np.ndarray:
    """Return the total weight of a row x and its mean copy gain·x, in the shape of `gain`."""
    return 1 - alpha + alpha * np.square(gain)


def compute_expected_rows(
    x: np.ndarray, y: np.ndarray, gain: float | np.ndarray, copy_y: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return one row whose squared error, up to a constant, is that of an original and its mean copy together.

    The originals are `x`, (rows, p), and `y`, (rows, outputs), and the results have those shapes. The mean copies are
    gain·x and `copy_y`, where `gain` is a scalar or (rows, 1).
    """
    root_weights = np.sqrt(compute_expected_weights(gain, alpha))
    original_term = (1 - alpha) * y
    copy_term = alpha * gain * copy_y
    weighted_y = original_term + copy_term
    return root_weights * x, weighted_y / root_weights


def compute_block_weights(alpha: float, copy_count: int) -> np.ndarray:
    """Return the loss weights, (1 + copy_count,), the original's first. `alpha` is the total weight of the copies."""
    copy_weights = np.full(copy_count, alpha) / copy_count
    return np.concatenate([[1 - alpha], copy_weights])


def stack_blocks(originals: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Return each of `originals`, (rows, d), followed by its `copies`, (K, rows, d), as (rows, K+1, d)."""
    return np.ascontiguousarray(np.concatenate([originals[:, None], copies.swapaxes(0, 1)], axis=1))


def build_weighted_blocks(
    phi: np.ndarray, y: np.ndarray, copy_phi: np.ndarray, copy_y: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return `stack_blocks` of the features and of the targets, times the square roots of their loss weights."""
    root_weights = np.sqrt(compute_block_weights(alpha, len(copy_phi)))[:, None]
    return stack_blocks(phi, copy_phi) * root_weights, stack_blocks(y, copy_y) * root_weights


def solve_shifted_systems(matrix: np.ndarray, right_side: np.ndarray, shifts: Sequence[float]) -> np.ndarray:
    """Return (matrix + shift·I)⁻¹ right_side for each shift, as (p, shifts, outputs).

    `matrix`, (p, p), is symmetric and positive semidefinite, and `right_side` is (p, outputs).
    """
    size = len(right_side)
    if len(shifts) > MAX_CHOLESKY_SHIFT_COUNT and size >= MIN_TRIDIAGONAL_SIZE:
        return _solve_by_tridiagonalisation(matrix, right_side, shifts)
    factors = (np.linalg.cholesky(matrix + shift * np.eye(size)) for shift in shifts)
    return np.stack([cho_solve((factor.T, False), right_side, check_finite=False) for factor in factors], axis=1)


def _solve_by_tridiagonalisation(matrix: np.ndarray, right_side: np.ndarray, shifts: Sequence[float]) -> np.ndarray:
    """Reduce `matrix` to Q T Qᵀ, which is the first third of an eigendecomposition and all that the shifts need."""
    size, output_count = right_side.shape
    shift_count = len(shifts)
    packed, diagonal, off_diagonal, scales, _ = lapack.dsytrd(matrix.T, lower=True, lwork=LAPACK_BLOCK_SIZE * size)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def apply_reflectors(columns: np.ndarray, transpose_flag: str) -> np.ndarray:
        """Multiply `columns` in place by Q if `transpose_flag` is "N", or by Qᵀ if it is "T"."""
        workspace_size = LAPACK_BLOCK_SIZE * (columns.shape[1] + LAPACK_BLOCK_SIZE + 1)
        columns[1:] = lapack.dormqr("L", transpose_flag, reflectors, scales, columns[1:], workspace_size)[0]
        return columns

    reduced_right_side = apply_reflectors(np.array(right_side, order="F"), "T")
    # Concatenated, the shifted systems are one tridiagonal system.
    joint_off_diagonal = np.tile([*off_diagonal, 0], shift_count)[:-1]
    joint_diagonal = np.add.outer(shifts, diagonal).ravel()
    _, _, _, solutions, _ = lapack.dgtsv(
        joint_off_diagonal, joint_diagonal, joint_off_diagonal, np.tile(reduced_right_side, (shift_count, 1))
    )
    solutions = solutions.reshape(shift_count, size, output_count).swapaxes(0, 1).reshape(size, -1)
    return np.ascontiguousarray(apply_reflectors(solutions, "N")).reshape(size, shift_count, output_count)


def is_gram_form_faster(row_count: int, penalty: np.ndarray, ridge_count: int) -> bool:
    """Return whether `solve_gram_form` with `penalty`, (p,), is faster than solving the (p, p) normal equations."""
    feature_count = len(penalty)
    if row_count >= feature_count:
        return False
    if np.ptp(penalty) == 0:
        return True
    gram_form_cost = ridge_count * row_count**2  # a non-uniform penalty needs one Gram matrix for each λ
    normal_equations_cost = min(ridge_count, MAX_CHOLESKY_SHIFT_COUNT) * feature_count**2 / 2
    return gram_form_cost < normal_equations_cost


def solve_gram_form(z: np.ndarray, t: np.ndarray, penalty: np.ndarray, ridges: Sequence[float]) -> np.ndarray:
    """Return argmin |t - zθ|² + θᵀ diag(penalty + λ) θ, as (p, ridges, outputs), through the rows' Gram matrix.

    `z` is (rows, p), `t` is (rows, outputs) and `penalty` is (p,).
    """
    if np.ptp(penalty) == 0:
        return _solve_uniform_gram_form(z, t, [ridge + penalty[0] for ridge in ridges])
    thetas = []
    for ridge in ridges:
        scale = (penalty + ridge) ** -0.5  # of the features, so that every penalty becomes 1
        thetas.append(scale[:, None, None] * _solve_uniform_gram_form(z * scale, t, [1.0]))
    return np.concatenate(thetas, axis=1)


def _solve_uniform_gram_form(z: np.ndarray, t: np.ndarray, shifts: Sequence[float]) -> np.ndarray:
    """Return zᵀ (z zᵀ + shift·I)⁻¹ t for each shift, as (p, shifts, outputs)."""
    return np.tensordot(z.T, solve_shifted_systems(z @ z.T, t, shifts), 1)
