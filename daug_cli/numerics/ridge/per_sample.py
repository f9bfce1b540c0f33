"""The per-sample equivalent, in which each population row has its own leverage.

A row is a block Z_i (r, p) with targets t_i (r, outputs), both already multiplied by the square root of their weights:

    B_i = (I + Z_i R Z_iᵀ/n)⁻¹      R = (mean Z_iᵀ B_i Z_i + Λ̄ terms + λI)⁻¹      θ̄ = R (mean Z_iᵀ B_i t_i + Ω̄ terms)
    V = R mean(Z_iᵀ B_i (r_i r_iᵀ + Z_i V Z_iᵀ) B_i Z_i) R / n,      r_i = t_i - Z_i θ̄

The block is the row and its mean copy, with Λ̄ representing the deviations from that mean as in `fixed_point`; or, in
the block form, the row and all its K copies, which assumes nothing about how they are distributed.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from daug_cli.core.parallel import map_in_threads
from daug_cli.numerics.ridge.errors import ConvergenceError
from daug_cli.numerics.ridge.moments import Moments, SecondMoments
from daug_cli.numerics.ridge.pencil import compute_inverse_root, convert_to_dense
from daug_cli.numerics.ridge.risk import Point, Risk, compute_risk
from daug_cli.numerics.ridge.stratum import compute_deviation_weights
from daug_cli.numerics.ridge.summation import average_over_batches

STEP_TOLERANCE = 1e-4  # on the last step, relative; far below the theory's own error
MAX_STEP_COUNT = 101
ANDERSON_HISTORY_LENGTH = 6

type MatrixMap = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class BlockBatch:
    """The blocks of some population rows."""

    z: np.ndarray  # (rows, r, p)
    t: np.ndarray  # (rows, r, outputs)


@dataclass(frozen=True, eq=False)
class Blocks:
    """The blocks of all population rows."""

    batches: list[BlockBatch]
    moments: Moments | None  # for Λ̄, Ω̄ and ω̄; None in the block form, where the blocks omit nothing


def compute_per_sample_risk(
    blocks: Blocks,
    test_moments: SecondMoments,
    point: Point,
    initial_resolvent: np.ndarray,
    on_step: Callable[[], None],
) -> Risk:
    """Return the risk at `point`, calling `on_step` after each iteration.

    `initial_resolvent`, (p, p), is an estimate of R, such as that of `EquivalentSolver`.
    """
    deviations = _build_deviation_moments(blocks.moments, test_moments)
    root = _solve_resolvent_root(blocks.batches, deviations.gram, point, initial_resolvent, on_step)
    deviation_weight, deviation_slope = _compute_deviation_weights(point, deviations.gram, root)

    def whiten_batch(batch: BlockBatch) -> BlockBatch:
        shrunk_batch = _shrink_blocks(batch, root, point.n)
        # Whitened rows are accurate enough in float32, which is twice as fast.
        return BlockBatch(shrunk_batch.z.astype(np.float32), shrunk_batch.t)

    # From here on, all arrays are in the basis `root`, in which R is the identity.
    batches = list(map_in_threads(whiten_batch, blocks.batches))
    deviations = deviations.change_basis(root)
    test_moments = test_moments.change_basis(root)
    cross = _average_over_rows(lambda batch: _flatten_blocks(batch.z).T @ _flatten_blocks(batch.t), batches)
    theta = cross + deviation_weight * deviations.cross
    noise = _compute_noise(batches, theta, deviations, deviation_slope)
    covariance = _solve_covariance(batches, noise, deviations.gram, deviation_slope, point.n, on_step)
    variance = float(np.vdot(test_moments.gram, covariance)) / point.n
    return compute_risk(theta, variance, test_moments)


def _build_deviation_moments(moments: Moments | None, test_moments: SecondMoments) -> SecondMoments:
    """Return Λ̄, Ω̄ and ω̄. Without `moments` they are zeros, in the shapes of `test_moments`."""
    if moments is None:
        return SecondMoments(np.zeros_like(test_moments.gram), np.zeros_like(test_moments.cross), 0.0)
    covariance = convert_to_dense(moments.copy_covariance)
    return SecondMoments(covariance, moments.copy_cross_covariance, moments.copy_target_variance)


def _compute_deviation_weights(point: Point, copy_covariance: np.ndarray, root: np.ndarray) -> tuple[float, float]:
    """Return `compute_deviation_weights` at R = root rootᵀ, or its limit for infinitely many copies."""
    if np.isinf(point.copies):
        return point.alpha, 0.0
    leverage = np.vdot(root, copy_covariance @ root) / point.n
    return compute_deviation_weights(point.alpha, point.copies, leverage)


def _solve_resolvent_root(
    batches: list[BlockBatch],
    copy_covariance: np.ndarray,
    point: Point,
    initial_resolvent: np.ndarray,
    on_step: Callable[[], None],
) -> np.ndarray:
    """Return a root, (p, p), of R = root rootᵀ.

    With L the Cholesky factor of `initial_resolvent`, the unknown is Lᵀ R⁻¹ L, which is near the identity.
    """
    initial_root = np.linalg.cholesky(initial_resolvent)
    identity = np.eye(len(initial_resolvent))

    def update_state(state: np.ndarray) -> np.ndarray:
        root = initial_root @ compute_inverse_root(state)

        def sum_gram(batch: BlockBatch) -> np.ndarray:
            z = _flatten_blocks(_shrink_blocks(batch, root, point.n).z)
            return z.T @ z

        deviation_weight, _ = _compute_deviation_weights(point, copy_covariance, root)
        offset = deviation_weight * copy_covariance + point.ridge * identity
        state_root = np.linalg.cholesky(state)
        gram = _average_over_rows(sum_gram, batches)
        return state_root @ gram @ state_root.T + initial_root.T @ offset @ initial_root

    state = _find_fixed_point(update_state, identity, on_step, is_positive_definite=True)
    return initial_root @ compute_inverse_root(state)


def _compute_noise(
    batches: list[BlockBatch], theta: np.ndarray, deviations: SecondMoments, deviation_slope: float
) -> np.ndarray:
    """Return the term of nV, (p, p), that comes from the residuals of θ̄, which is `theta`, (p, outputs)."""
    output_count = theta.shape[1]
    deviation_residual = np.sum(theta * (deviations.gram @ theta - 2 * deviations.cross)) / output_count
    deviation_residual += deviations.target_square

    def sum_noise(batch: BlockBatch) -> np.ndarray:
        residual = batch.t - _multiply_blocks(batch.z, theta)
        return _flatten_blocks(batch.z).T @ _flatten_blocks(residual @ residual.mT @ batch.z) / output_count

    return _average_over_rows(sum_noise, batches) + deviation_slope * deviation_residual * deviations.gram


def _solve_covariance(
    batches: list[BlockBatch],
    noise: np.ndarray,
    copy_covariance: np.ndarray,
    deviation_slope: float,
    n: int,
    on_step: Callable[[], None],
) -> np.ndarray:
    """Return nV, (p, p), which is `noise` plus terms that are linear in V."""

    def update_state(state: np.ndarray) -> np.ndarray:
        covariance = (state / n).astype(np.float32)

        def sum_feedback(batch: BlockBatch) -> np.ndarray:
            z = batch.z
            feedback = _flatten_blocks(z).T @ _flatten_blocks(_multiply_blocks(z, covariance) @ z.mT @ z)
            return feedback.astype(np.float64)

        deviation_scale = deviation_slope * np.vdot(copy_covariance, state) / n
        return noise + _average_over_rows(sum_feedback, batches) + deviation_scale * copy_covariance

    return _find_fixed_point(update_state, noise, on_step, is_positive_definite=False)


def _find_fixed_point(
    update_state: MatrixMap, initial_state: np.ndarray, on_step: Callable[[], None], *, is_positive_definite: bool
) -> np.ndarray:
    """Return the fixed point, (p, p), of `update_state` by Anderson's method. Plain iteration is slow near n = p.

    With `is_positive_definite`, an extrapolation that is not positive definite is discarded along with the history.
    """
    state = initial_state
    mapped_states: deque[np.ndarray] = deque(maxlen=ANDERSON_HISTORY_LENGTH)
    residuals: deque[np.ndarray] = deque(maxlen=ANDERSON_HISTORY_LENGTH)
    for step_index in range(MAX_STEP_COUNT):
        mapped_state = update_state(state)
        mapped_states.append(mapped_state.ravel())
        residuals.append((mapped_state - state).ravel())
        mixing_weights = np.linalg.lstsq(np.diff(residuals, axis=0).T, residuals[-1])[0]
        correction = mixing_weights @ np.diff(mapped_states, axis=0)
        next_state = mapped_state - correction.reshape(mapped_state.shape)
        if is_positive_definite and np.linalg.eigvalsh(next_state)[0] <= 0:
            next_state = mapped_state
            mapped_states.clear()
            residuals.clear()
        on_step()
        if step_index > 0 and np.linalg.norm(next_state - state) <= STEP_TOLERANCE * np.linalg.norm(state):
            return next_state
        state = next_state
    raise ConvergenceError("the per-sample equivalent did not converge")


def _shrink_blocks(batch: BlockBatch, root: np.ndarray, n: int) -> BlockBatch:
    """Return √B_i Z_i and √B_i t_i, with Z_i in the basis in which R = root rootᵀ is the identity."""
    z = _multiply_blocks(batch.z, root)
    block_size = z.shape[1]
    shrinkage = np.linalg.inv(np.linalg.cholesky(np.eye(block_size) + z @ z.mT / n))
    shrunk_z = shrinkage * z if block_size == 1 else shrinkage @ z
    return BlockBatch(shrunk_z, shrinkage @ batch.t)


def _average_over_rows(compute_sum: Callable[[BlockBatch], np.ndarray], batches: list[BlockBatch]) -> np.ndarray:
    """Return the mean over all rows of the array that `compute_sum` sums over one batch's rows."""
    row_count = sum(len(batch.z) for batch in batches)
    (mean,) = average_over_batches(lambda batch: [compute_sum(batch)], batches, row_count)
    return mean


def _flatten_blocks(blocks: np.ndarray) -> np.ndarray:
    """Return `blocks`, (rows, r, columns), as (rows · r, columns)."""
    return blocks.reshape(-1, blocks.shape[-1])


def _multiply_blocks(blocks: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return `blocks`, (rows, r, p), times `matrix`, (p, columns), computed as a single matrix product."""
    return (_flatten_blocks(blocks) @ matrix).reshape(*blocks.shape[:2], -1)
