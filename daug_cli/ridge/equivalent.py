"""The deterministic equivalent over a grid, and the choice of its form. `numerics.ridge.fixed_point` derives it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import map_in_threads
from daug_cli.core.progress import track_items
from daug_cli.numerics.ridge.equivalent import EquivalentSolver, Solution, Solver, StratifiedSolver
from daug_cli.numerics.ridge.risk import Point, Risk
from daug_cli.ridge.context import RidgeContext
from daug_cli.ridge.errors import suggest_remedy
from daug_cli.ridge.per_sample import PerSampleEvaluator
from daug_cli.ridge.plan import AugmentationPlan
from daug_cli.study import Variant

BYTES_PER_STRATUM_ENTRY = 16 * 8  # four float64 moments, their stack, its product with R and the transpose

type Form = Literal["global", "stratified", "per_sample", "block"]


@dataclass(frozen=True)
class Estimate:
    """The risk at `point`, and the form of the equivalent that gave it."""

    point: Point
    risk: Risk
    form: Form


def evaluate_equivalent(
    context: RidgeContext, variant: Variant, plan: AugmentationPlan, is_per_sample: bool
) -> list[Estimate]:
    """Return the global form or, with `is_per_sample`, the per-sample form, at every grid point of `plan`."""
    moments = context.get_moments(variant, plan.copy_count)
    solver = EquivalentSolver(moments, context.population.test_moments)
    evaluator = PerSampleEvaluator(context.study, context.population, plan.augmenter, moments)
    return _evaluate_grid(context, variant, plan, solver, evaluator, "per_sample" if is_per_sample else "global")


def evaluate_stratified(
    context: RidgeContext, variant: Variant, plan: AugmentationPlan, stratum_count: int
) -> list[Estimate]:
    """Return the stratified form at every grid point of `plan`."""
    population = context.population
    byte_count = BYTES_PER_STRATUM_ENTRY * stratum_count * population.feature_count**2
    require_memory(byte_count, "the stratified equivalent", "lower estimator.equivalent_stratified.strata")
    strata = context.get_strata(stratum_count)
    moments = [
        context.compute_moments(stratum, variant, plan.copy_count, (context.study.seed, "stratum", index))
        for index, stratum in enumerate(track_items(strata, "strata"))
    ]
    fractions = np.array([stratum.row_count for stratum in strata]) / population.row_count
    probe = context.sample_probe(variant, plan.copy_count)
    solver = StratifiedSolver(moments, fractions, population.test_moments, probe)
    evaluator = PerSampleEvaluator(context.study, population, plan.augmenter, None)
    return _evaluate_grid(context, variant, plan, solver, evaluator, "stratified")


def _evaluate_grid(
    context: RidgeContext,
    variant: Variant,
    plan: AugmentationPlan,
    solver: Solver,
    evaluator: PerSampleEvaluator,
    form: Form,
) -> list[Estimate]:
    """Return the estimates in `form`.

    Where its assumption fails they have the block form, with `sampling.copies` in place of infinitely many.
    """
    estimates = []
    remaining_points = []
    with suggest_remedy("raise the smallest grid.ridge"):
        for solution in solve_grid(
            solver, context.sample_sizes, context.study.grid.ridge, plan.alphas, plan.copy_count
        ):
            if solution.is_reliable and form != "per_sample":
                estimates.append(Estimate(solution.point, solution.risk, form))
            else:
                remaining_points.append(solution.point)

        remaining_points.sort(key=lambda point: point.alpha)
        for point in track_items(remaining_points, f"{variant.label}, per sample"):
            estimates.append(_evaluate_per_sample(solver, evaluator, point, form, context.study.sampling.copies))
    return estimates


def _evaluate_per_sample(
    solver: Solver, evaluator: PerSampleEvaluator, point: Point, form: Form, default_copy_count: int
) -> Estimate:
    """Return the per-sample or block form at `point`, starting from the resolvent of `solver`."""
    solution, resolvent = solver.solve_point(point)
    if solution.is_reliable and form == "per_sample":
        return Estimate(point, evaluator.compute_risk(point, resolvent, uses_block_form=False), "per_sample")
    if np.isinf(point.copies):
        point = replace(point, copies=default_copy_count)
    return Estimate(point, evaluator.compute_risk(point, resolvent, uses_block_form=True), "block")


def solve_grid(
    solver: Solver,
    sample_sizes: Sequence[int],
    ridges: Sequence[float],
    alphas: Sequence[float],
    copy_count: float,
) -> Iterator[Solution]:
    """Yield the solution at every grid point, ordered by λ, then by α, then by descending n."""

    def solve_sizes(setting: tuple[float, float]) -> list[Solution]:
        ridge, alpha = setting
        solutions = solver.solve_sizes(sample_sizes, ridge, alpha, copy_count)
        return list(track_items(solutions, "sample sizes", len(sample_sizes)))

    settings = list(product(ridges, alphas))
    for solutions in track_items(map_in_threads(solve_sizes, settings), "grid", len(settings)):
        yield from solutions
