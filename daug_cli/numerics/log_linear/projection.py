"""The projection q = base · exp(f), with f a log-density of the family, whose free η equal those of the target.

It minimises the convex loss Σ q - Σ target · f. Small families use Newton's method. Large ones use conjugate
gradients, which need no Hessian, and fall back to Newton's method for the samples that do not converge, such as sparse
ones with a very small floor.
"""

from collections.abc import Callable, Iterable

import numpy as np
lazy from torch import Tensor

from daug_cli.core.errors import DaugError
from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import split_into_batches
from daug_cli.numerics.array_namespace import (
    add_product,
    compute_log_softmax,
    factorise_cholesky,
    get_device_type,
    get_namespace,
    solve_triangular,
)
from daug_cli.numerics.log_linear.families import Family, GridFamily

# A decrement is twice the excess KL divergence.
NEWTON_DECREMENT_TOLERANCE = 1e-14
CONJUGATE_DECREMENT_TOLERANCE = 1e-12  # about as low as float32 allows

MAX_NEWTON_ITERATION_COUNT = 300
MAX_NEWTON_ONLY_PARAMETER_COUNT = 40  # a larger grid family starts with conjugate gradients
MIN_CONJUGATE_ITERATION_LIMIT = 60

# A large Cholesky factorisation costs as much as several steps, so it is reused.
PARAMETER_COUNT_PER_REUSE = 100
MAX_REUSE_COUNT = 2

# Rounding can make the Hessian indefinite where cells are nearly zero, so its diagonal is increased.
RELATIVE_JITTER_PER_PARAMETER = 1e-15
ABSOLUTE_JITTER = 1e-18

MAX_LOG_INCREASE = 10  # of any cell in one Newton step
MAX_HALVING_COUNT = 60
MAX_REMAINDER_FRACTION = 0.9  # of the loss's first-order decrease, which its higher-order terms may cancel

# Of the mean cell. It stops near-zero cells from dominating the initial estimate and the preconditioner.
SMOOTHING_FRACTION = 0.05

BATCH_ENTRY_COUNTS = {"cpu": 1 << 18, "cuda": 1 << 24}  # on a CPU, what fits in the cache
HESSIAN_ENTRIES_PER_CELL = 8  # the number of Hessian entries that count as one cell in the size of a batch
MIN_NEWTON_BATCH_SIZE = 2
BYTES_PER_HESSIAN_ENTRY = 64  # at the peak of Newton's method

# Iterates over the batches that it is given, so that a caller can report progress.
type BatchTracker = Callable[[list[slice]], Iterable[slice]]


def _dot_rows[Array: (np.ndarray, Tensor)](left: Array, right: Array) -> Array:
    """Return the dot products, (batch, 1), of the corresponding rows of two arrays, (batch, cells)."""
    return get_namespace(left).linalg.vecdot(left, right)[:, None]


def _compute_log_marginal_product[Array: (np.ndarray, Tensor)](p: Array, shape: tuple[int, ...]) -> Array:
    """Return the logarithm of the product of the one-mode marginals of `p`, both (batch, cells)."""
    xp = get_namespace(p)
    log_q = xp.zeros_like(p[:, :1])
    for mode_size in shape:
        p = p.reshape(len(p), mode_size, -1)
        log_marginal = xp.log(p.sum(2))
        log_q = (log_q[:, :, None] + log_marginal[:, None]).reshape(len(p), -1)
        p = p.sum(1)
    return log_q


def _search_step_sizes[Array: (np.ndarray, Tensor)](q: Array, direction: Array, decrement: Array) -> Array:
    """Return step sizes, (batch, 1), along `direction`, (batch, cells), on which the loss has the slope -`decrement`.

    Each is the minimiser of the quadratic model, halved until the loss decreases sufficiently. `expm1` keeps that test
    accurate for very small decreases.
    """
    xp = get_namespace(q)
    step_size = xp.nan_to_num(decrement / _dot_rows(q * direction, direction), nan=0, posinf=0, neginf=0)
    max_direction = xp.amax(direction, axis=1, keepdims=True)
    if (step_size * max_direction <= 1).all():  # eᵐ - 1 - m < 0.9 m² for m ≤ 1, so the test below would pass
        return step_size
    step_size = xp.minimum(step_size, MAX_LOG_INCREASE / max_direction.clip(min=1))
    for _ in range(MAX_HALVING_COUNT):
        log_change = step_size * direction
        remainder = _dot_rows(q, xp.expm1(log_change) - log_change)
        is_too_long = remainder > MAX_REMAINDER_FRACTION * step_size * decrement
        if not is_too_long.any():
            break
        step_size = xp.where(is_too_long, step_size / 2, step_size)
    return step_size


def _refine_by_newton[Array: (np.ndarray, Tensor)](target: Array, log_q: Array, family: Family[Array]) -> Array:
    """Update `log_q`, (batch, cells), in place, and return the indices of the rows that have not converged."""
    xp = get_namespace(target)
    diagonal_indices = xp.arange(family.parameter_count, device=target.device)
    diagonal_scale = 1 + RELATIVE_JITTER_PER_PARAMETER * family.parameter_count
    reuse_count = min(family.parameter_count // PARAMETER_COUNT_PER_REUSE, MAX_REUSE_COUNT)
    active_indices = xp.arange(len(target), device=target.device)
    for _ in range(MAX_NEWTON_ITERATION_COUNT):
        active_log_q = log_q[active_indices]
        active_target = target[active_indices]
        q = xp.exp(active_log_q)
        hessian = family.compute_hessian(q)
        hessian[:, diagonal_indices, diagonal_indices] = hessian.diagonal(0, 1, 2) * diagonal_scale + ABSOLUTE_JITTER
        cholesky_factor, is_factorised = factorise_cholesky(hessian)
        for step_index in range(1 + reuse_count):
            if step_index > 0:
                q = xp.exp(active_log_q)
            eta_residual = family.compute_eta(active_target - q)
            whitened_residual = solve_triangular(cholesky_factor, eta_residual, is_upper=False)
            theta_step = solve_triangular(cholesky_factor.mT, whitened_residual, is_upper=True)
            direction = family.compute_log_density(theta_step)
            decrement = xp.sum(xp.square(whitened_residual), axis=1, keepdims=True)
            add_product(active_log_q, _search_step_sizes(q, direction, decrement), direction)
            if step_index == 0:
                # An exact Newton step d leaves a residual of about q d²/2, which bounds the next decrement.
                decrement_bound = decrement[:, 0] * xp.amax(xp.square(direction), axis=1).clip(max=1)
                has_converged = (decrement_bound < NEWTON_DECREMENT_TOLERANCE) & is_factorised
                if has_converged.all():
                    break
        log_q[active_indices] = active_log_q
        active_indices = active_indices[~has_converged]
        if not len(active_indices):
            break
    return active_indices


def _refine_by_conjugate_gradients[Array: (np.ndarray, Tensor)](
    target: Array, log_q: Array, family: GridFamily[Array]
) -> Array:
    """Update `log_q`, (batch, cells), in place, and return the indices of the rows that have not converged.

    With P the projection onto the family's span, the preconditioner is P · diag(1/q) · P, which for the full family is
    the inverse Hessian. The correction f to `log_q` is computed in float32, which is twice as fast, and is projected
    onto the span in float64 at the end.
    """
    xp = get_namespace(target)
    # This limits the cost to a fraction of that of Newton's method.
    iteration_limit = MIN_CONJUGATE_ITERATION_LIMIT + family.parameter_count**2 // (2 * family.cell_count)
    smoothing = SMOOTHING_FRACTION / family.cell_count
    active_indices = xp.arange(len(target), device=target.device)
    target = xp.asarray(target, dtype=xp.float32)
    initial_q = xp.asarray(xp.exp(log_q), dtype=xp.float32)
    correction = xp.zeros_like(target)  # of all rows, whereas the arrays below hold only the active rows
    f = xp.zeros_like(target)
    direction = xp.zeros_like(target)
    residual = xp.zeros_like(target)
    decrement = xp.ones_like(target[:, :1])
    for _ in range(iteration_limit):
        q = xp.exp(f)
        q *= initial_q
        previous_residual = residual
        previous_decrement = decrement
        residual = family.project_onto_span(target - q)
        preconditioned_residual = family.project_onto_span(residual / (q + smoothing))
        decrement = _dot_rows(residual, preconditioned_residual)
        # The Polak-Ribière coefficient. Clamping it at 0 restarts the method.
        beta = (decrement - _dot_rows(previous_residual, preconditioned_residual)) / previous_decrement
        add_product(preconditioned_residual, beta.clip(min=0), direction)
        direction = preconditioned_residual

        is_active = ~(decrement[:, 0] < CONJUGATE_DECREMENT_TOLERANCE)  # a row with NaN has not converged
        if not is_active.all():
            correction[active_indices] = f
            active_indices = active_indices[is_active]
            f = f[is_active]
            q = q[is_active]
            initial_q = initial_q[is_active]
            target = target[is_active]
            direction = direction[is_active]
            residual = residual[is_active]
            decrement = decrement[is_active]
            if not len(active_indices):
                break

        step_size = _dot_rows(residual, direction) / _dot_rows(q * direction, direction)
        # Within this bound, the quadratic model's step is guaranteed to decrease the loss.
        max_step_size = 1 / xp.amax(abs(direction), axis=1, keepdims=True)
        add_product(f, step_size.clip(-max_step_size, max_step_size), direction)
    correction[active_indices] = f
    log_q += family.project_onto_span(xp.asarray(correction, dtype=xp.float64))
    return active_indices


def _run_conjugate_batches[Array: (np.ndarray, Tensor)](
    target: Array, log_q: Array, family: GridFamily[Array], base: Array | None, track_batches: BatchTracker
) -> Array:
    """Update `log_q`, (rows, cells), in place from log `base`, and return the indices of the unconverged rows."""
    xp = get_namespace(target)
    smoothing = SMOOTHING_FRACTION / family.cell_count
    batch_size = BATCH_ENTRY_COUNTS[get_device_type(target)] // family.cell_count
    unconverged_indices = [xp.empty(0, dtype=xp.int64, device=target.device)]
    for batch in track_batches(split_into_batches(len(target), batch_size)):
        log_ratio = xp.log(target[batch] + smoothing)
        if base is not None:
            log_ratio -= xp.log(base[batch] + smoothing)
        log_q[batch] = compute_log_softmax(log_q[batch] + family.project_onto_span(log_ratio))
        batch_indices = _refine_by_conjugate_gradients(target[batch], log_q[batch], family)
        unconverged_indices.append(batch.start + batch_indices)
    return xp.concat(unconverged_indices)


def _run_newton_batches[Array: (np.ndarray, Tensor)](
    target: Array, log_q: Array, family: Family[Array], row_indices: Array, track_batches: BatchTracker
) -> None:
    """Update the rows `row_indices` of `log_q`, (rows, cells), in place. Raise `DaugError` unless all converge."""
    hessian_entry_count = family.parameter_count**2
    row_cost = hessian_entry_count + HESSIAN_ENTRIES_PER_CELL * family.cell_count
    batch_budget = HESSIAN_ENTRIES_PER_CELL * BATCH_ENTRY_COUNTS[get_device_type(target)]
    batch_size = max(MIN_NEWTON_BATCH_SIZE, batch_budget // row_cost)
    for batch in track_batches(split_into_batches(len(row_indices), batch_size)):
        require_memory(
            BYTES_PER_HESSIAN_ENTRY * hessian_entry_count,
            f"a projection with {family.parameter_count:,} parameters",
            "lower the order",
        )
        batch_indices = row_indices[batch]
        batch_log_q = log_q[batch_indices]
        unconverged_indices = _refine_by_newton(target[batch_indices], batch_log_q, family)
        if len(unconverged_indices):
            row_index = batch_indices[unconverged_indices[0]]
            raise DaugError(f"the projection of row {row_index} did not converge; raise the floor")
        log_q[batch_indices] = batch_log_q


@np.errstate(all="ignore")  # the solvers handle infinity and NaN, about which only NumPy warns
def project_onto_family[Array: (np.ndarray, Tensor)](
    target: Array, family: Family[Array], base: Array | None = None, track_batches: BatchTracker = iter
) -> Array:
    """Return log q for each row of `target`, both (rows, cells) in float64.

    Each row of `target` and of `base`, which has the same shape and is uniform by default, sums to 1.
    """
    xp = get_namespace(target)
    if family.parameter_count == family.cell_count:
        return xp.log(target)
    if isinstance(family, GridFamily) and family.has_independent_modes and base is None:
        return _compute_log_marginal_product(target, family.shape)

    log_q = compute_log_softmax(xp.zeros_like(target)) if base is None else xp.log(base)
    if isinstance(family, GridFamily) and family.parameter_count > MAX_NEWTON_ONLY_PARAMETER_COUNT:
        unconverged_indices = _run_conjugate_batches(target, log_q, family, base, track_batches)
    else:
        unconverged_indices = xp.arange(len(target), device=target.device)
    _run_newton_batches(target, log_q, family, unconverged_indices, track_batches)
    return compute_log_softmax(log_q)
