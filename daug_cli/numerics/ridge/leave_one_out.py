"""Risk from the training rows alone: leave out one original at a time, with its copies and the rest of its group.

Each public function returns prediction errors, (ridges, rows, outputs), of fits that exclude the row's group and that
still divide their loss by n. They equal the errors of refitting.
"""

from collections.abc import Sequence

import numpy as np

from daug_cli.core.parallel import split_into_batches
from daug_cli.numerics.ridge.errors import ConvergenceError
from daug_cli.numerics.ridge.solve import compute_expected_rows, compute_expected_weights

BATCH_ENTRY_COUNT = 1 << 18
MIN_WEIGHT = 1e-16  # at α = 1 the original has no weight, but its residual is still needed
SQUARED_RESIDUAL_TOLERANCE = 1e-26  # of conjugate gradients, relative to the initial residual
EXTRA_STEP_COUNT = 100  # of conjugate gradients, beyond twice the dimension


def compute_block_errors(
    blocks: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    ridges: Sequence[float],
    intercept: bool = False,
) -> np.ndarray:
    """Return the errors, (ridges, rows, outputs), for rows with K sampled copies.

    `blocks` is (rows, K+1, p) and `targets` (rows, K+1, outputs), with the original first. `weights` is (K+1,) or
    (rows, K+1), and `groups` is (rows,).

    With H the hat matrix of the weighted rows, a group's left-out residuals are (I - H_gg)⁻¹ times its ordinary ones.
    One eigendecomposition gives H at every λ. When p is at least the number of rows, I - H = λ (ZZᵀ + λI)⁻¹ is formed
    directly, which avoids cancellation as λ → 0.
    """
    n, block_size, feature_count = blocks.shape
    ridge_count = len(ridges)
    root_weights = np.sqrt(np.maximum(weights, MIN_WEIGHT) / n)
    root_weights = np.broadcast_to(root_weights, (n, block_size)).reshape(-1, 1)
    t = targets.reshape(n * block_size, -1) * root_weights
    z = blocks.reshape(-1, feature_count)
    intercept_column = None
    if intercept:
        intercept_column = root_weights[:, 0] / np.linalg.norm(root_weights)
        z = z - intercept_column**2 @ z
    z = z * root_weights

    is_wide = len(z) <= feature_count
    basis, factors = _decompose_hat_matrix(z, intercept_column, np.asarray(ridges), is_wide)
    rank = basis.shape[1]
    output_count = t.shape[1]
    coefficients = (factors.T[:, :, None] * (basis.T @ t)[:, None]).reshape(rank, -1)

    errors = np.empty((ridge_count, n, output_count))
    for equal_size_groups in _partition_groups_by_size(groups):
        system_size = equal_size_groups.shape[1] * block_size
        entries_per_group = system_size * (rank + ridge_count * (system_size + output_count))
        for batch_slice in split_into_batches(len(equal_size_groups), BATCH_ENTRY_COUNT // entries_per_group):
            block_indices = equal_size_groups[batch_slice]
            original_indices = block_indices * block_size
            row_indices = (original_indices[..., None] + np.arange(block_size)).reshape(len(block_indices), -1)
            group_basis = basis[row_indices]
            projection = group_basis.reshape(row_indices.size, -1) @ coefficients
            projection = projection.reshape(*row_indices.shape, ridge_count, -1).transpose(2, 0, 1, 3)
            residuals = projection if is_wide else t[row_indices] - projection
            weighted_errors = _solve_group_systems(group_basis, factors, residuals, is_wide, block_size)
            errors[:, block_indices] = weighted_errors / root_weights[original_indices]
    return errors


def _partition_groups_by_size(groups: np.ndarray) -> list[np.ndarray]:
    """Return the row indices of the groups, as one (groups, size) array for each group size."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]


def _decompose_hat_matrix(
    z: np.ndarray, intercept_column: np.ndarray | None, ridges: np.ndarray, is_wide: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return a basis, (rows, rank), and factors, (ridges, rank), such that basis · diag(factors) · basisᵀ = H.

    If `is_wide`, that product is (I - H) / λ instead. `intercept_column`, (rows,), is a unit vector to which `z` is
    orthogonal. It is not penalised.
    """
    if not is_wide:
        eigenvalues, eigenvectors = np.linalg.eigh(z.T @ z)
        basis = z @ eigenvectors
        factors = 1 / (eigenvalues.clip(0) + ridges[:, None])
        if intercept_column is None:
            return basis, factors
        return np.column_stack([basis, intercept_column]), np.column_stack([factors, np.ones(len(ridges))])

    gram = z @ z.T
    rank = len(z)
    if intercept_column is not None:  # give it the largest eigenvalue, and drop that last eigenvector
        gram += (2 * np.trace(gram) + 1) * np.outer(intercept_column, intercept_column)
        rank -= 1
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    return eigenvectors[:, :rank], 1 / (eigenvalues[:rank].clip(0) + ridges[:, None])


def _solve_group_systems(
    group_basis: np.ndarray, factors: np.ndarray, residuals: np.ndarray, is_wide: bool, block_size: int
) -> np.ndarray:
    """Return the originals' rows of (I - H_gg)⁻¹ residuals at every λ, as (ridges, groups, originals, outputs).

    `group_basis` is (groups, size, rank) and `residuals` is (ridges, groups, size, outputs). If `is_wide`, both sides
    of each system are divided by λ.
    """
    system_size = group_basis.shape[1]
    if system_size <= min(block_size, len(factors)):
        return _solve_single_block_systems(group_basis, factors, residuals, is_wide)
    matrices = np.array([group_basis * ridge_factors @ group_basis.mT for ridge_factors in factors])
    if not is_wide:
        matrices = np.eye(system_size) - matrices
    return np.linalg.solve(matrices, residuals)[:, :, ::block_size]


def _solve_single_block_systems(
    group_basis: np.ndarray, factors: np.ndarray, residuals: np.ndarray, is_wide: bool
) -> np.ndarray:
    """Return `_solve_group_systems` for small groups with one original each.

    LAPACK's overhead per call would dominate, so Gaussian elimination removes the copies from all systems at once.
    """
    system_size = group_basis.shape[1]
    basis_rows = group_basis.swapaxes(0, 1)
    signed_factors = factors if is_wide else -factors
    # Row i of the lower triangle of every matrix, (i + 1, ridges, groups).
    lower_rows = [signed_factors @ (basis_rows[: i + 1] * basis_rows[i]).mT for i in range(system_size)]
    if not is_wide:
        for lower_row in lower_rows:
            lower_row[-1] += 1
    right_side = np.ascontiguousarray(residuals.transpose(2, 3, 0, 1))
    for pivot in range(system_size - 1, 0, -1):
        multipliers = lower_rows[pivot][:pivot] / lower_rows[pivot][pivot]
        right_side[:pivot] -= multipliers[:, None] * right_side[pivot]
        for i in range(pivot):
            lower_rows[i] -= multipliers[i] * lower_rows[pivot][: i + 1]
    return (right_side[0] / lower_rows[0]).transpose(1, 2, 0)[:, :, None]


def compute_closed_form_errors(
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    ridges: Sequence[float],
    *,
    alpha: float,
    gain: float | np.ndarray,
    copy_y: np.ndarray,
    copy_variance: float | np.ndarray,
) -> np.ndarray:
    """Return the errors, (ridges, rows, outputs), for infinitely many copies. A group's rows must have equal inputs.

    The arrays are as in `compute_expected_rows`. `copy_variance`, a scalar or (rows, p), is the diagonal of Λ(z_i).

    The row's own Λ(z_i) must be removed with it, or the error is understated. That is a full-rank change, so each
    group's system (M - αΛ_g/n) s = x_g is solved by conjugate gradients with M⁻¹ as preconditioner, and the rank-one
    part is then removed by the Sherman-Morrison formula.
    """
    n = len(x)
    z, t = compute_expected_rows(x, y, gain, copy_y, alpha)
    weights = np.broadcast_to(compute_expected_weights(gain, alpha), (n, 1))
    _, first_row_indices, group_indices = np.unique(groups, return_index=True, return_inverse=True)
    group_x = x[first_row_indices]

    def sum_by_group(values: np.ndarray) -> np.ndarray:
        """Return each group's contribution, (groups, columns), to the mean of `values`, (rows, columns)."""
        sums = np.zeros((len(group_x), values.shape[1]))
        np.add.at(sums, group_indices, values / n)
        return sums

    group_penalties = sum_by_group(np.broadcast_to(alpha * copy_variance, x.shape))
    group_weights = sum_by_group(weights)
    group_targets = sum_by_group(np.sqrt(weights) * t)
    eigenvalues, eigenvectors = np.linalg.eigh(z.T @ z / n + np.diag(group_penalties.sum(0)))
    cross = z.T @ t / n
    errors = []
    for ridge in ridges:
        inverse_root = eigenvectors / np.sqrt(np.maximum(eigenvalues, 0) + ridge)
        solutions = _solve_downdated_systems(inverse_root, group_penalties, group_x)
        leverages = np.vecdot(solutions, group_x)[:, None]
        predictions = (solutions @ cross - leverages * group_targets) / (1 - leverages * group_weights)
        errors.append(y - predictions[group_indices])
    return np.array(errors)


def _solve_downdated_systems(inverse_root: np.ndarray, downdates: np.ndarray, right_sides: np.ndarray) -> np.ndarray:
    """Return (M - diag(downdates_i))⁻¹ right_sides_i for each row i, (rows, p), given M⁻¹ = root rootᵀ, (p, p)."""
    residuals = right_sides @ inverse_root
    solutions = np.zeros_like(residuals)
    directions = residuals.copy()
    squared_norms = np.vecdot(residuals, residuals)
    thresholds = SQUARED_RESIDUAL_TOLERANCE * squared_norms
    for _ in range(2 * len(inverse_root) + EXTRA_STEP_COUNT):
        active_indices = np.flatnonzero(squared_norms > thresholds)
        if len(active_indices) == 0:
            return solutions @ inverse_root.T
        active_directions = directions[active_indices]
        products = active_directions - (downdates[active_indices] * (active_directions @ inverse_root.T)) @ inverse_root
        step_sizes = (squared_norms[active_indices] / np.vecdot(active_directions, products))[:, None]
        solutions[active_indices] += step_sizes * active_directions
        residuals[active_indices] -= step_sizes * products
        new_squared_norms = np.vecdot(residuals[active_indices], residuals[active_indices])
        norm_ratios = (new_squared_norms / squared_norms[active_indices])[:, None]
        directions[active_indices] = residuals[active_indices] + norm_ratios * active_directions
        squared_norms[active_indices] = new_squared_norms
    raise ConvergenceError("leave_one_out did not converge")
