"""The ridge `estimator` options. Each divides a study into cells and converts their risks into result rows."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Annotated, ClassVar

from pydantic import Field

from daug_cli.core.errors import DaugError
from daug_cli.core.progress import track_items
from daug_cli.numerics.ridge.risk import Point
from daug_cli.ridge.context import RidgeContext
from daug_cli.ridge.equivalent import Estimate, evaluate_equivalent, evaluate_stratified
from daug_cli.ridge.inpainting import compute_reconstructions
from daug_cli.ridge.leave_one_out import estimate_risks
from daug_cli.ridge.monte_carlo import simulate_risks
from daug_cli.ridge.plan import AugmentationPlan
from daug_cli.settings import Count, Settings
from daug_cli.study import Cell, Outcome, Study, Variant

MAX_STRATUM_COUNT = 64


def _build_cell(name: str, compute_outcome: Callable[[], Outcome]) -> Cell:
    """Return a cell that saves no checkpoints."""
    return Cell(name, lambda checkpoint_directory: compute_outcome())


def _build_context(study: Study) -> RidgeContext:
    """Return the context of `study`. An estimator that is no `RidgeEstimator` counts as not drawing copies."""
    ridge_estimators = [estimator for estimator in study.estimators.values() if isinstance(estimator, RidgeEstimator)]
    return RidgeContext(study, draws_copies=any(estimator.draws_copies for estimator in ridge_estimators))


class RidgeEstimator(Settings):
    """The base class, which validates the study and adds the cells that all ridge estimators share."""

    draws_copies: ClassVar[bool] = True  # without a closed form it needs a finite number of copies
    draws_with_replacement: ClassVar[bool] = True
    supports_combined_samples: ClassVar[bool] = False  # see `Capabilities.combines_samples`

    def check(self, study: Study, name: str) -> None:
        """See `Estimator.check`."""
        study.check_sample_kind(study.source.kind)
        for variant in study.require_variants():
            capabilities = variant.augmenter.capabilities
            if capabilities.mixes_hidden_layers:
                raise DaugError(f"augment={variant.name} blends a network's hidden layers; use estimator=classifier")
            if capabilities.combines_samples and not self.supports_combined_samples:
                raise DaugError(
                    f"augment={variant.name} combines rows, which estimator={name} cannot allow for; "
                    "use estimator=monte_carlo or estimator=classifier"
                )
            if "amount" in variant.swept:
                raise DaugError(f"augment.{variant.name}.amount is for classifiers; sweep grid.copies instead")

    def cells(self, study: Study, name: str) -> list[Cell]:
        """See `Estimator.cells`."""
        context = study.get_shared(_build_context)
        shared_cells = [_build_cell("grid", lambda: Outcome(notes=context.list_grid_notes()))]
        if self.draws_with_replacement:
            shared_cells.append(_build_cell("population", lambda: Outcome(notes=context.list_population_notes())))
        if context.population.layout.hidden.any():
            shared_cells.append(
                _build_cell("reconstructions", lambda: Outcome(arrays=compute_reconstructions(context)))
            )
        return shared_cells + self._build_risk_cells(context, name)

    @abstractmethod
    def _build_risk_cells(self, context: RidgeContext, name: str) -> list[Cell]:
        """Return the cells that compute this estimator's result rows."""


class PerVariantEstimator(RidgeEstimator):
    """A ridge estimator with one cell for each variant."""

    def _build_risk_cells(self, context: RidgeContext, name: str) -> list[Cell]:
        return [
            _build_cell(f"{name} {variant.label}", partial(self._evaluate_variant, context, name, variant))
            for variant in context.study.variants
        ]

    @abstractmethod
    def _evaluate_variant(self, context: RidgeContext, name: str, variant: Variant) -> Outcome:
        """Return the result rows of `variant` at every grid point."""


class Equivalent(PerVariantEstimator):
    """The paper's formula, or the block form wherever a scheme violates the formula's assumption."""

    draws_copies = False

    def _evaluate_plan(self, context: RidgeContext, variant: Variant, plan: AugmentationPlan) -> list[Estimate]:
        return evaluate_equivalent(context, variant, plan, is_per_sample=False)

    def _evaluate_variant(self, context: RidgeContext, name: str, variant: Variant) -> Outcome:
        estimates = []
        for plan in context.build_plans(variant):
            estimates += self._evaluate_plan(context, variant, plan)
        records = []
        for estimate in estimates:
            records += context.build_records(name, variant, estimate.point, estimate.risk, form=estimate.form)
        block_form_count = sum(estimate.form == "block" for estimate in estimates)
        if block_form_count == 0:
            return Outcome(records)
        note = (
            f"{variant.label}: its copies vary along a few directions, which the paper's formula does not cover, so "
            f"{name} used the block form, with finitely many copies, at {block_form_count} grid points"
        )
        return Outcome(records, notes=[note])


class EquivalentLocal(Equivalent):
    """The per-sample equivalent at every grid point."""

    draws_copies = True

    def _evaluate_plan(self, context: RidgeContext, variant: Variant, plan: AugmentationPlan) -> list[Estimate]:
        return evaluate_equivalent(context, variant, plan, is_per_sample=True)


class EquivalentStratified(Equivalent):
    """The equivalent with one leverage for each of `strata` groups of rows."""

    strata: Annotated[int, Field(ge=1, le=MAX_STRATUM_COUNT)]

    def _evaluate_plan(self, context: RidgeContext, variant: Variant, plan: AugmentationPlan) -> list[Estimate]:
        return evaluate_stratified(context, variant, plan, self.strata)


class MonteCarlo(RidgeEstimator):
    """Simulation, with one cell for each sample size, so that all variants share each trial's rows."""

    supports_combined_samples = True
    trials: Count

    def _build_risk_cells(self, context: RidgeContext, name: str) -> list[Cell]:
        return [
            _build_cell(f"{name} n={n}", partial(self._evaluate_size, context, name, n)) for n in context.sample_sizes
        ]

    def _evaluate_size(self, context: RidgeContext, name: str, n: int) -> Outcome:
        study = context.study
        variant_by_plan = {plan: variant for variant in study.variants for plan in context.build_plans(variant)}
        plans = list(variant_by_plan)
        risk_paths = simulate_risks(context.population, plans, n, study.grid.ridge, self.trials, study.seed)
        settings = [(plan, alpha) for plan in plans for alpha in plan.alphas]
        records = []
        for (plan, alpha), risks in zip(settings, risk_paths, strict=True):
            for ridge, risk in zip(study.grid.ridge, risks, strict=True):
                point = Point(n, ridge, alpha, plan.copy_count)
                records += context.build_records(name, variant_by_plan[plan], point, risk, trial_count=self.trials)
        return Outcome(records)


class LeaveOneOut(PerVariantEstimator):
    """Leave-one-out cross-validation on training sets of each size, which needs no test set."""

    draws_with_replacement = False
    trials: Count

    def _evaluate_variant(self, context: RidgeContext, name: str, variant: Variant) -> Outcome:
        settings = list(product(context.sample_sizes, context.build_plans(variant)))
        records = []
        for n, plan in track_items(settings, name):
            for point, risk in estimate_risks(context, plan, n, self.trials).items():
                records += context.build_records(name, variant, point, risk, trial_count=self.trials)
        return Outcome(records)
