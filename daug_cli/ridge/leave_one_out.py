"""The leave-one-out estimate of the risk. Each trial draws n rows without replacement, and none uses the test set."""

from functools import partial

import numpy as np

from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import map_in_threads
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.numerics.ridge.leave_one_out import compute_block_errors, compute_closed_form_errors
from daug_cli.numerics.ridge.risk import Point, Risk
from daug_cli.numerics.ridge.solve import compute_block_weights, stack_blocks
from daug_cli.ridge.context import RidgeContext
from daug_cli.ridge.errors import suggest_remedy
from daug_cli.ridge.plan import AugmentationPlan

BYTES_PER_BLOCK_ENTRY = 96


def estimate_risks(context: RidgeContext, plan: AugmentationPlan, n: int, trial_count: int) -> dict[Point, Risk]:
    """Return the risk and its standard error at each α of `plan` and each λ, in that order."""
    with suggest_remedy("raise the smallest grid.ridge, or use a finite grid.copies"):
        trial_losses = map_in_threads(partial(_compute_trial_losses, context, plan, n), range(trial_count))
        losses = np.array(list(trial_losses))  # (trials, alphas, ridges, rows)
    risks = losses.mean((0, 3))
    # Trials share a finite population, so the variance between them alone would vanish as n approaches its size.
    effective_row_count = min(n * trial_count, context.population.row_count)
    standard_errors = losses.std(3, ddof=1).mean(0) / np.sqrt(effective_row_count)
    if trial_count > 1:
        between_trial_errors = losses.mean(3).std(0, ddof=1) / trial_count**0.5
        standard_errors = np.maximum(standard_errors, between_trial_errors)
    return {
        Point(n, ridge, alpha, plan.copy_count): Risk(float(risks[i, j]), float(standard_errors[i, j]))
        for i, alpha in enumerate(plan.alphas)
        for j, ridge in enumerate(context.study.grid.ridge)
    }


def _compute_trial_losses(context: RidgeContext, plan: AugmentationPlan, n: int, trial_index: int) -> np.ndarray:
    """Return one trial's squared errors, averaged over the outputs, as (alphas, ridges, rows)."""
    population = context.population
    ridges = context.study.grid.ridge
    seed = (context.study.seed, "left out", n, trial_index)
    row_indices = create_numpy_rng(*seed).choice(population.row_count, n, replace=False)
    x, y = population.encode_rows(row_indices)
    phi = population.compute_features(x)
    groups = context.assign_groups(row_indices, x)
    if not plan.uses_copies:
        errors = [compute_block_errors(phi[:, None], y[:, None], np.ones(1), groups, ridges)] * len(plan.alphas)
    elif np.isinf(plan.copy_count):
        closed_form = plan.augmenter.closed_form(x, y)
        errors = [
            compute_closed_form_errors(
                x,
                y,
                groups,
                ridges,
                alpha=alpha,
                gain=closed_form.gain,
                copy_y=closed_form.label,
                copy_variance=closed_form.variance,
            )
            for alpha in plan.alphas
        ]
    else:
        copy_count = int(plan.copy_count)
        entry_count = n * (copy_count + 1) * (population.feature_count + copy_count)
        require_memory(BYTES_PER_BLOCK_ENTRY * entry_count, "leave_one_out", "lower grid.copies")
        copy_phi, copy_y = population.sample_copies(plan.augmenter, row_indices, copy_count, seed)
        blocks = stack_blocks(phi, copy_phi)
        targets = stack_blocks(y, copy_y)
        errors = [
            compute_block_errors(blocks, targets, compute_block_weights(alpha, copy_count), groups, ridges)
            for alpha in plan.alphas
        ]
    return np.square(errors).mean(-1)
