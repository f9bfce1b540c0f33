"""The per-sample equivalent on a population. `numerics.ridge.per_sample` derives the algebra."""

import math
from itertools import product

import numpy as np

from daug_cli.augment.protocol import Augmenter
from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import map_in_threads, split_into_batches
from daug_cli.core.progress import track_task
from daug_cli.numerics.ridge.moments import Moments
from daug_cli.numerics.ridge.per_sample import BlockBatch, Blocks, compute_per_sample_risk
from daug_cli.numerics.ridge.risk import Point, Risk
from daug_cli.numerics.ridge.solve import build_weighted_blocks, compute_expected_rows
from daug_cli.numerics.ridge.summation import sum_componentwise
from daug_cli.ridge.errors import suggest_remedy
from daug_cli.ridge.population import Population
from daug_cli.study import Study

BYTES_PER_BLOCK_ENTRY = 8 + 4  # the float64 blocks and their whitened float32 copy


class PerSampleEvaluator:
    """The per-sample equivalent of one augmenter at one number of copies.

    It caches only the last blocks, which are large and depend on α, so evaluate points in order of α. Only the
    block form needs no `moments`.
    """

    def __init__(self, study: Study, population: Population, augmenter: Augmenter, moments: Moments | None) -> None:
        self._study = study
        self._population = population
        self._augmenter = augmenter
        self._moments = moments
        self._blocks_cache: dict[tuple[float, bool], Blocks] = {}

    def compute_risk(self, point: Point, initial_resolvent: np.ndarray, *, uses_block_form: bool) -> Risk:
        """Return the risk at `point`, given an estimate of R, (p, p). The block form needs finitely many copies."""
        key = (point.alpha, uses_block_form)
        if key not in self._blocks_cache:
            self._blocks_cache.clear()
            self._blocks_cache[key] = self._build_blocks(point, uses_block_form)
        blocks = self._blocks_cache[key]
        test_moments = self._population.test_moments
        with (
            suggest_remedy("raise the smallest grid.ridge, or use monte_carlo"),
            track_task("per-sample equivalent", None) as advance_task,
        ):
            return compute_per_sample_risk(blocks, test_moments, point, initial_resolvent, lambda: advance_task(1))

    def _build_blocks(self, point: Point, uses_block_form: bool) -> Blocks:
        """Return every population row as a block. Sampled blocks are repeated until they reach `sampling.draws`."""
        population = self._population
        is_sampled = point.alpha > 0 and np.isfinite(point.copies)
        block_size = 1
        pass_count = 1
        if is_sampled:
            copy_count = int(point.copies)
            block_size = 1 + copy_count if uses_block_form else 2
            pass_count = math.ceil(self._study.sampling.draws / (population.row_count * copy_count))
        entries_per_block = block_size * (population.feature_count + population.output_count)
        require_memory(
            BYTES_PER_BLOCK_ENTRY * pass_count * population.row_count * entries_per_block,
            "the per-sample equivalent",
            "lower grid.copies or sampling.copies, or use monte_carlo",
        )

        def build_batch(task: tuple[int, slice]) -> BlockBatch:
            pass_index, batch_slice = task
            if is_sampled:
                return self._sample_batch(batch_slice, pass_index, point, uses_block_form)
            return self._build_expected_batch(batch_slice, point.alpha)

        batch_slices = split_into_batches(population.row_count, population.batch_row_count // block_size)
        tasks = list(product(range(pass_count), batch_slices))
        batches = list(map_in_threads(build_batch, tasks))
        return Blocks(batches, None if uses_block_form else self._moments)

    def _build_expected_batch(self, batch_slice: slice, alpha: float) -> BlockBatch:
        """Return blocks of one row each, which combines the original with its closed-form mean copy."""
        x, y = self._population.encode_rows(batch_slice)
        phi = self._population.compute_features(x)
        if alpha == 0:
            return BlockBatch(phi[:, None], y[:, None])
        closed_form = self._augmenter.closed_form(x, y)
        z, t = compute_expected_rows(phi, y, closed_form.gain, closed_form.label, alpha)
        return BlockBatch(z[:, None], t[:, None])

    def _sample_batch(self, batch_slice: slice, pass_index: int, point: Point, uses_block_form: bool) -> BlockBatch:
        """Return blocks of each original and the mean of its sampled copies or, in the block form, all of them."""
        population = self._population
        x, y = population.encode_rows(batch_slice)
        phi = population.compute_features(x)
        copy_count = int(point.copies)
        seed = (self._study.seed, pass_index, batch_slice.start)
        if uses_block_form:
            copy_phi, copy_y = population.sample_copies(self._augmenter, batch_slice, copy_count, seed)
        else:
            batches = population.sample_copy_batches(self._augmenter, batch_slice, copy_count, seed)
            phi_sum, y_sum = sum_componentwise((new_phi.sum(0), new_y.sum(0)) for new_phi, new_y in batches)
            copy_phi = phi_sum[None] / copy_count
            copy_y = y_sum[None] / copy_count
        z, t = build_weighted_blocks(phi, y, copy_phi, copy_y, point.alpha)
        return BlockBatch(z, t)
