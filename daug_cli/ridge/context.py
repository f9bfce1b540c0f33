"""A study's population and grid, which all the ridge estimators share."""

from dataclasses import replace

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.sampling import group_duplicates
from daug_cli.evaluation.splits import HoldoutSplitter, assign_equal_periods
from daug_cli.numerics.ridge.moments import Moments, build_identity_moments
from daug_cli.numerics.ridge.risk import Point, Risk
from daug_cli.result_rows import SMALL_POPULATION_WARNING, Record, RidgeRow
from daug_cli.ridge.moments import compute_closed_form_moments, estimate_moments, sample_probe
from daug_cli.ridge.plan import AugmentationPlan
from daug_cli.ridge.population import Population
from daug_cli.ridge.strata import split_into_strata
from daug_cli.study import Study, Variant

MIN_SAMPLE_SIZE = 2
MAX_SAMPLE_FRACTION = 0.1  # of the population; a draw of this many rows has 95% distinct ones
MIN_RELATIVE_RIDGE = 1e-14  # relative to the trace of the test rows' Gram matrix


class RidgeContext:
    """The population, sample sizes and plans of `study`. `draws_copies` is whether any of its estimators does."""

    def __init__(self, study: Study, draws_copies: bool) -> None:
        self.study = study
        self._draws_copies = draws_copies
        splitter = HoldoutSplitter(study.data)
        self._split = splitter.sample_split(np.random.default_rng(0))  # independent of the seed
        train, test = splitter.take_samples(self._split)
        study.check_sample_kind(train.kind)
        self.population = Population(train, test, study.task, study.extractor, study.seed, study.extractor_device)
        feature_count = self.population.feature_count
        self._size_by_ratio = {ratio: round(feature_count / ratio) for ratio in study.grid.aspect_ratio}
        self.sample_sizes = sorted({n for n in self._size_by_ratio.values() if MIN_SAMPLE_SIZE <= n <= len(train)})
        self._check_grid()
        self._moments_cache: dict[tuple[Variant, bool], Moments] = {}
        self._strata_cache: dict[int, list[Population]] = {}

    def _check_grid(self) -> None:
        if not self.sample_sizes:
            min_ratio = self.population.feature_count / self.population.row_count
            max_ratio = self.population.feature_count / MIN_SAMPLE_SIZE
            raise DaugError(
                f"every grid point is skipped; choose grid.aspect_ratio from {min_ratio:.3g} to {max_ratio:.3g}"
            )
        smallest_ridge = min(self.study.grid.ridge)
        ridge_limit = MIN_RELATIVE_RIDGE * np.trace(self.population.test_moments.gram)
        if smallest_ridge < ridge_limit:
            raise DaugError(f"grid.ridge={smallest_ridge:g} is lost in rounding; use at least {ridge_limit:.0e}")

    def assign_groups(self, row_indices: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Return the groups, (rows,), in which to leave out the population's rows, whose inputs are `x`, (rows, d).

        A time series is left out in periods, so that few rows are predicted from adjacent rows.
        """
        data = self.study.data
        if data.split is None:
            return group_duplicates(x)
        split = data.split.take(self._split.train[row_indices])
        if split.kind != "time":
            return split.groups
        return assign_equal_periods(split)

    def build_plans(self, variant: Variant) -> list[AugmentationPlan]:
        """Return one plan for each distinct number of copies.

        If any estimator must draw the copies, all use `sampling.copies` in place of infinitely many.
        """
        if variant.augmenter.capabilities.is_identity:
            return [AugmentationPlan(variant.augmenter, np.inf, [0.0])]
        copy_counts = self.study.grid.copies
        if self._needs_finite_copies(variant):
            copy_counts = [self.study.sampling.copies if np.isinf(count) else count for count in copy_counts]
        distinct_counts = dict.fromkeys(copy_counts)
        return [AugmentationPlan(variant.augmenter, count, self.study.grid.alpha) for count in distinct_counts]

    def _needs_finite_copies(self, variant: Variant) -> bool:
        augmenter = variant.augmenter
        has_exact_moments = augmenter.capabilities.is_identity or self.population.has_closed_form(augmenter)
        return self._draws_copies and not has_exact_moments

    def get_moments(self, variant: Variant, copy_count: float) -> Moments:
        """Return the moments to use for `copy_count` copies of `variant`, computing them unless they are cached."""
        key = (variant, self._is_sampled(variant, copy_count))
        if key not in self._moments_cache:
            moments = self.compute_moments(self.population, variant, copy_count, (self.study.seed, "moments"))
            # One entry: variants are evaluated in turn, and moments are large.
            self._moments_cache = {key: replace(moments, probe=self.sample_probe(variant, copy_count))}
        return self._moments_cache[key]

    def _is_sampled(self, variant: Variant, copy_count: float) -> bool:
        capabilities = variant.augmenter.capabilities
        # Finitely many draws of a random gain are not a mean copy plus uncorrelated noise, as the closed form assumes.
        has_sampled_gain = np.isfinite(copy_count) and capabilities.has_random_gain
        uses_closed_form = self.population.has_closed_form(variant.augmenter) and not has_sampled_gain
        return not (capabilities.is_identity or uses_closed_form)

    def compute_moments(self, rows: Population, variant: Variant, copy_count: float, seed: object) -> Moments:
        """Return the moments of `rows`, the population or a stratum, which gets its share of `sampling.draws`."""
        if self._is_sampled(variant, copy_count):
            draw_count = self.study.sampling.draws * rows.row_count // self.population.row_count
            return estimate_moments(rows, variant.augmenter, draw_count, seed)
        if variant.augmenter.capabilities.is_identity:
            return build_identity_moments(rows.train_moments)
        return compute_closed_form_moments(rows, variant.augmenter)

    def sample_probe(self, variant: Variant, copy_count: float) -> np.ndarray | None:
        """Return `Moments.probe`, which only sampled moments need."""
        if not self._is_sampled(variant, copy_count):
            return None
        return sample_probe(self.population, variant.augmenter, (self.study.seed, "moments"))

    def get_strata(self, stratum_count: int) -> list[Population]:
        """Return the result of `split_into_strata`, which all variants share."""
        if stratum_count not in self._strata_cache:
            self._strata_cache[stratum_count] = split_into_strata(self.population, stratum_count)
        return self._strata_cache[stratum_count]

    def build_records(
        self,
        estimator_name: str,
        variant: Variant,
        point: Point,
        risk: Risk,
        *,
        form: str | None = None,
        trial_count: int | None = None,
    ) -> list[Record]:
        """Return the result rows of one grid point: one for each aspect ratio that rounds to its n."""
        return [
            RidgeRow(
                features=self.study.names["features"],
                estimator=estimator_name,
                p=self.population.feature_count,
                augment=variant.name,
                swept=variant.swept,
                point=point,
                risk=risk,
                form=form,
                trials=trial_count,
                task=self.study.names["task"],
                aspect_ratio=ratio,
            ).to_record()
            for ratio, n in self._size_by_ratio.items()
            if n == point.n
        ]

    def list_grid_notes(self) -> list[str]:
        """Return a note for each difference between the requested grid and the evaluated one."""
        notes = [
            f"skipped aspect_ratio={ratio:.4g}: it needs n = {n:,} rows, "
            f"and {MIN_SAMPLE_SIZE} to {self.population.row_count:,} are possible"
            for ratio, n in self._size_by_ratio.items()
            if n not in self.sample_sizes
        ]
        names = dict.fromkeys(variant.name for variant in self.study.variants if self._needs_finite_copies(variant))
        if names and np.inf in self.study.grid.copies:
            notes.append(
                f"{', '.join(names)}: no closed form with features={self.study.names['features']}, "
                f"so copies=inf became sampling.copies={self.study.sampling.copies}"
            )
        return notes

    def list_population_notes(self) -> list[str]:
        """Return a note if draws with replacement, which theory and simulation assume, have many repeated rows."""
        row_count = self.population.row_count
        large_sizes = [n for n in self.sample_sizes if n > MAX_SAMPLE_FRACTION * row_count]
        if not large_sizes:
            return []
        distinct_count = -row_count * np.expm1(-large_sizes[-1] / row_count)
        return [
            f"{row_count:,} training rows are {SMALL_POPULATION_WARNING} and simulation from n = {large_sizes[0]:,}: "
            f"they draw with replacement, so n = {large_sizes[-1]:,} has only about {distinct_count:,.0f} distinct "
            "rows; for the risk of n distinct rows, use estimator=leave_one_out"
        ]
