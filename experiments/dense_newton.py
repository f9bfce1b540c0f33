"""A dense Newton solver for the projection of one sample. It is the tests' oracle and the benchmark's baseline."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

MAX_ITERATION_COUNT = 500
DECREMENT_TOLERANCE = 1e-12
RELATIVE_JITTER = 1e-13  # of the Hessian's diagonal
MAX_LOG_INCREASE = 10  # of any cell in one step
ARMIJO_FRACTION = 0.1  # of the first-order decrease of the loss, which a step must achieve


def build_design_matrix(shape: Sequence[int], order: int) -> np.ndarray:
    """Return [x ≥ y], (cells, parameters), for each cell x and each y with at most `order` non-zero coordinates."""
    cells = np.indices(shape).reshape(len(shape), -1).T
    free_cells = cells[np.count_nonzero(cells, axis=1) <= order]
    return (cells[:, None] >= free_cells).all(2).astype(float)


def solve_dense_newton(target: np.ndarray, design_matrix: np.ndarray, base: np.ndarray | None = None) -> np.ndarray:
    """Return the projection, (cells,), of `target`, (cells,), onto the distributions `base` · exp(`design_matrix` θ).

    `design_matrix` is (cells, parameters). `base`, (cells,), is uniform by default.
    """
    if base is None:
        base = np.full(len(target), 1 / len(target))
    log_q = np.log(base)
    for _ in range(MAX_ITERATION_COUNT):
        q = np.exp(log_q)
        gradient = design_matrix.T @ (q - target)
        weighted_design = design_matrix * np.sqrt(q)[:, None]
        hessian = weighted_design.T @ weighted_design
        hessian[np.diag_indices_from(hessian)] *= 1 + RELATIVE_JITTER
        cholesky_factor = cho_factor(hessian, overwrite_a=True, check_finite=False)
        theta_step = cho_solve(cholesky_factor, gradient, check_finite=False)
        if gradient @ theta_step < DECREMENT_TOLERANCE:
            return q / q.sum()
        log_change = -design_matrix @ theta_step
        log_change *= min(1, MAX_LOG_INCREASE / max(log_change.max(), 1))
        while q @ np.expm1(log_change) - target @ log_change > ARMIJO_FRACTION * (q - target) @ log_change:
            log_change /= 2
        log_q += log_change
    raise RuntimeError(f"Newton's method did not converge in {MAX_ITERATION_COUNT} iterations")
