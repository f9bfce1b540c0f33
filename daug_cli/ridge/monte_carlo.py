"""Simulation: draw a training set, fit it, and score the fit on the test moments."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import map_in_threads
from daug_cli.core.progress import track_items
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.numerics.ridge.accumulator import MAX_JACKKNIFE_GROUP_COUNT, RiskAccumulator, ScoredFit, score_fit
from daug_cli.numerics.ridge.risk import Risk
from daug_cli.numerics.ridge.solve import (
    build_weighted_blocks,
    compute_expected_rows,
    is_gram_form_faster,
    solve_gram_form,
    solve_shifted_systems,
)
from daug_cli.numerics.ridge.summation import sum_componentwise
from daug_cli.ridge.moments import compute_mean_variance
from daug_cli.ridge.plan import AugmentationPlan
from daug_cli.ridge.population import Copies, Population

BYTES_PER_COEFFICIENT = 32 * MAX_JACKKNIFE_GROUP_COUNT  # two float64 sums in each group, and a copy of them
BYTES_PER_FEATURE_ENTRY = 64


class SimulationTrial:
    """One training set of `n` rows, drawn with replacement. Each fit is θ̂ at every λ, as (p, ridges, outputs)."""

    def __init__(self, population: Population, n: int, ridges: Sequence[float], seed: int, trial_index: int) -> None:
        self.row_indices = create_numpy_rng(seed, "rows", n, trial_index).integers(population.row_count, size=n)
        self.copy_seed = (seed, n, trial_index)
        self._population = population
        self._n = n
        self._ridges = ridges
        self._x, self._y = population.encode_rows(self.row_indices)
        self._phi = population.compute_features(self._x)
        self._zero_penalty = np.zeros(population.feature_count)

    def fit_plan(self, plan: AugmentationPlan) -> Iterator[np.ndarray]:
        """Yield the fit, (p, ridges, outputs), at each of `plan.alphas`."""
        if not plan.uses_copies:
            return (self._unaugmented_fit for _ in plan.alphas)
        if np.isinf(plan.copy_count):
            return self._fit_closed_form(plan)
        if self._n * (plan.copy_count + 1) < self._population.feature_count:
            return self._fit_stored_copies(plan)
        return self._fit_streamed_copies(plan)

    @cached_property
    def _gram(self) -> np.ndarray:
        return self._phi.T @ self._phi / self._n

    @cached_property
    def _unaugmented_fit(self) -> np.ndarray:
        return self._fit_rows(self._phi, self._y, self._zero_penalty, gram_scale=1.0)

    def _fit_rows(self, z: np.ndarray, t: np.ndarray, penalty: np.ndarray, gram_scale: float | None) -> np.ndarray:
        """Fit the weighted rows `z`, (rows, p), to `t`, (rows, outputs), with the diagonal `penalty`, (p,), added to λ.

        A `gram_scale` states that zᵀz is that multiple of φᵀφ, which all plans of the trial then share.
        """
        if is_gram_form_faster(len(z), penalty, len(self._ridges)):
            return solve_gram_form(z / self._n**0.5, t / self._n**0.5, penalty, self._ridges)
        matrix = z.T @ z / self._n if gram_scale is None else gram_scale * self._gram
        matrix[np.diag_indices_from(matrix)] += penalty
        return solve_shifted_systems(matrix, z.T @ t / self._n, self._ridges)

    def _fit_closed_form(self, plan: AugmentationPlan) -> Iterator[np.ndarray]:
        closed_form = plan.augmenter.closed_form(self._x, self._y)
        gain = closed_form.gain
        variance = compute_mean_variance(closed_form, self._population.feature_count)
        for alpha in plan.alphas:
            z, t = compute_expected_rows(self._x, self._y, gain, closed_form.label, alpha)
            gram_scale = float(1 - alpha + alpha * gain**2) if np.ndim(gain) == 0 else None
            yield self._fit_rows(z, t, alpha * variance, gram_scale)

    def _fit_stored_copies(self, plan: AugmentationPlan) -> Iterator[np.ndarray]:
        """Fit fewer rows and copies than there are features, through the Gram matrix of the rows."""
        copy_count = int(plan.copy_count)
        copy_phi, copy_y = self._population.sample_copies(plan.augmenter, self.row_indices, copy_count, self.copy_seed)
        for alpha in plan.alphas:
            z, t = build_weighted_blocks(self._phi, self._y, copy_phi, copy_y, alpha)
            yield self._fit_rows(z.reshape(-1, z.shape[-1]), t.reshape(-1, t.shape[-1]), self._zero_penalty, None)

    def _fit_streamed_copies(self, plan: AugmentationPlan) -> Iterator[np.ndarray]:
        """Fit any number of copies through the normal equations, which need only one batch in memory at a time."""
        copy_count = int(plan.copy_count)
        batches = self._population.sample_copy_batches(plan.augmenter, self.row_indices, copy_count, self.copy_seed)
        copy_gram, copy_cross = sum_componentwise(map(_sum_copy_products, batches))
        copy_gram /= self._n * copy_count
        copy_cross /= self._n * copy_count
        original_cross = self._phi.T @ self._y / self._n
        for alpha in plan.alphas:
            gram = (1 - alpha) * self._gram + alpha * copy_gram
            cross = (1 - alpha) * original_cross + alpha * copy_cross
            yield solve_shifted_systems(gram, cross, self._ridges)


def _sum_copy_products(copies: Copies) -> tuple[np.ndarray, np.ndarray]:
    """Return Σφφᵀ, (p, p), and Σφyᵀ, (p, outputs), over all copies of all rows."""
    phi, y = copies
    z = phi.reshape(-1, phi.shape[-1])
    t = y.reshape(-1, y.shape[-1])
    return z.T @ z, z.T @ t


def simulate_risks(
    population: Population,
    plans: Sequence[AugmentationPlan],
    n: int,
    ridges: Sequence[float],
    trial_count: int,
    seed: int,
) -> list[list[Risk]]:
    """Return, for each α of each plan in order, the risk at each λ. All plans share each trial's rows."""
    test_moments = population.test_moments
    accumulators = [RiskAccumulator(test_moments, trial_count) for plan in plans for _ in plan.alphas]
    coefficient_count = len(accumulators) * len(ridges) * test_moments.cross.size
    byte_count = BYTES_PER_COEFFICIENT * coefficient_count + BYTES_PER_FEATURE_ENTRY * n * population.feature_count
    require_memory(byte_count, "this simulation", "shorten the grid or raise the smallest grid.aspect_ratio")

    def run_trial(trial_index: int) -> list[ScoredFit]:
        trial = SimulationTrial(population, n, ridges, seed, trial_index)
        return [score_fit(theta, test_moments) for plan in plans for theta in trial.fit_plan(plan)]

    for fits in track_items(map_in_threads(run_trial, range(trial_count)), f"trials at n={n}", trial_count):
        for accumulator, fit in zip(accumulators, fits, strict=True):
            accumulator.add_fit(fit)
    return [accumulator.compute_risks() for accumulator in accumulators]
