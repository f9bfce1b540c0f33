"""How the rows of one data set are held out, weighted and scored in cross-validation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.data.scaling import Scaler
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.splits.near_duplicates import add_near_duplicates
from daug_cli.data.splits.selection import plan_random_split
from daug_cli.evaluation.metrics import Metric
from daug_cli.evaluation.objectives import (
    Objective,
    find_positive_class,
    list_classification_objectives,
    list_regression_objectives,
)
from daug_cli.evaluation.predictions import OutOfFoldPredictions
from daug_cli.evaluation.splits import CrossValidator
lazy from daug_cli.evaluation.scorer_metric import Scorer, ScorerMetric

MIN_ROW_COUNT = 10
MIN_GROUP_COUNT = 5
MIN_PERIOD_COUNT = 4


@dataclass(frozen=True, eq=False)
class MetricOptions:
    """The metric that the user asked for. With neither `name` nor `scorer` it is the task's default."""

    name: str | None = None
    positive_label: str | None = None
    scorer: object = None  # a scikit-learn scorer, which `name` then only labels
    labels: np.ndarray | None = None  # (classes,), as `scorer` expects them; by default 1 is the positive of two


DEFAULT_METRIC_OPTIONS = MetricOptions()


def compute_row_weights(samples: Samples, objective: Objective, is_scored: np.ndarray | None = None) -> np.ndarray:
    """Return the weights, (rows,), with which `objective` averages over the rows `is_scored`, by default all."""
    if is_scored is None:
        is_scored = np.ones(len(samples), bool)
    strata = samples.strata[is_scored] if objective.weights_classes else np.zeros(is_scored.sum(), int)
    scored_weights = 1 / np.bincount(strata)[strata]
    weights = np.zeros(len(samples))
    weights[is_scored] = scored_weights / scored_weights.sum()
    return weights


class Scoring:
    """The folds, row weights and metrics for `samples`, with near-duplicates added to the groups of `plan`.

    `objective` is the one to optimise, and `objectives` are all those of the task. `row_weights`, (rows,), are 0 for
    rows that are not scored.
    """

    def __init__(
        self, samples: Samples, plan: SplitPlan | None = None, options: MetricOptions = DEFAULT_METRIC_OPTIONS
    ) -> None:
        self.samples = samples
        self.is_classification = bool(samples.classes)
        self.plan = add_near_duplicates(plan or plan_random_split(len(samples), "the default"), samples)
        self.validator = CrossValidator(self.plan, samples.strata)
        self._check_group_count()

        class_group_pairs = np.unique(np.column_stack([samples.strata, self.validator.groups]), axis=0)
        class_group_counts = np.bincount(class_group_pairs[:, 0])
        # A class that lies in one group is never both trained on and held out.
        self.unscored_classes = [samples.classes[label] for label in np.flatnonzero(class_group_counts == 1)]
        is_scored_class = class_group_counts > 1
        self._check_targets(int(is_scored_class.sum()))
        self.is_scored = is_scored_class[samples.strata]
        if self.validator.is_forward:
            self.is_scored &= self.validator.groups > 0

        self.positive_class = find_positive_class(samples, options.positive_label)
        if self.is_classification:
            self.objectives = list_classification_objectives(len(samples.classes), self.positive_class)
        else:
            self.objectives = list_regression_objectives(float(self.target_scaler.scale))
        self.objective = self._select_objective(options)
        self.row_weights = compute_row_weights(samples, self.objective, self.is_scored)

    def _select_objective(self, options: MetricOptions) -> Objective:
        if options.scorer is not None:
            return self._build_scorer_objective(options.scorer, options)  # type: ignore[arg-type]
        if options.name is None:
            return self.objectives[0]
        for objective in self.objectives:
            if objective.name == options.name:
                return objective
        task = "classes" if self.is_classification else "real targets"
        names = ", ".join(objective.name for objective in self.objectives)
        raise DaugError(f"the metric {options.name} is not for {task}; choose from {names}, or change the task")

    def _build_scorer_objective(self, scorer: Scorer, options: MetricOptions) -> Objective:
        target_scaler = None if self.is_classification else self.target_scaler
        labels = options.labels
        if labels is None and self.is_classification:
            labels = np.arange(len(self.samples.classes))
            if len(labels) == 2:
                labels = (labels == self.positive_class).astype(int)
        metric = ScorerMetric(scorer, self.y, labels, target_scaler)
        name = options.name or "score"
        loss_label = name.removeprefix("neg_") if name.startswith("neg_") else "the scorer's loss"
        return Objective(name, name, metric, metric.convert_to_score, is_relative=metric.is_loss, loss_label=loss_label)

    def _check_group_count(self) -> None:
        group_count = self.validator.group_count
        min_group_count = MIN_PERIOD_COUNT if self.validator.is_forward else MIN_GROUP_COUNT
        if len(self.samples) < MIN_ROW_COUNT or group_count < min_group_count:
            raise DaugError(
                f"{len(self.samples)} rows in {group_count} distinct groups are too few to hold some out; "
                f"give at least {MIN_ROW_COUNT} rows in {MIN_GROUP_COUNT} groups"
            )

    def _check_targets(self, scored_class_count: int) -> None:
        if not self.is_classification:
            if not np.ptp(self.samples.y):
                raise DaugError("the target has zero variance; select another column with --target")
            return
        if scored_class_count >= 2:
            return
        if self.plan.column and self.unscored_classes:
            unit = "period" if self.validator.is_forward else "group"
            raise DaugError(
                f"class {self.unscored_classes[0]} lies in one {unit} of {self.plan.column!r}, "
                "so it cannot be both learnt and held out; add rows, or use --split random"
            )
        raise DaugError(
            "advice needs two classes with two distinct rows each; check --target, or use --task regression"
        )

    def list_notes(self) -> list[str]:
        """Return a note for each class that is not scored."""
        return [
            f"class {name} has one distinct row, group or period, so it is not scored" for name in self.unscored_classes
        ]

    @cached_property
    def target_scaler(self) -> Scaler[np.ndarray]:
        """The standardisation of real targets, with one scale for all outputs."""
        return Scaler(self.samples.y.mean(0), np.sqrt(self.samples.y.var(0).mean()))

    def scale_targets(self, y: np.ndarray) -> np.ndarray:
        """Return `y`, as in `Samples`, as the metrics take it: real targets are standardised."""
        return y if self.is_classification else self.target_scaler.scale_values(y)

    def encode_targets(self, y: np.ndarray) -> np.ndarray:
        """Return `y`, as in `Samples`, as learners fit it, (rows, outputs): one-hot or standardised."""
        return np.eye(len(self.samples.classes))[y] if self.is_classification else self.scale_targets(y)

    @cached_property
    def y(self) -> np.ndarray:
        """The targets of `samples`, as `scale_targets` returns them."""
        return self.scale_targets(self.samples.y)

    def compute_row_terms(self, predictions: OutOfFoldPredictions, metric: Metric) -> np.ndarray:
        """Return each row's term of `metric`, (grid points, rows), whose mean under `row_weights` is its value."""
        terms = predictions.compute_row_terms(metric, self.y, self.row_weights, self.validator.groups)
        if not np.isfinite(terms).all():
            raise DaugError(
                f"{self.objective.name} is undefined on the held-out rows, which may lack a class; "
                "choose another metric or split"
            )
        return terms

    def compute_variance_floor(self, row_weights: np.ndarray) -> float:
        """Return the variance of a change of 1 in the loss of one row of each class, under `row_weights`, (rows,).

        A metric that is no mean over rows is as sensitive to a rare class as balanced accuracy is.
        """
        weights = row_weights if self.objective.metric.is_mean else self.samples.class_weights
        strata = self.validator.strata
        return float(np.bincount(strata, weights**2) @ (1 / np.bincount(strata).clip(1)))

    def compute_risk(self, predictions: OutOfFoldPredictions, objective: Objective) -> float:
        """Return the risk under any `objective` of `predictions` at one grid point."""
        row_weights = compute_row_weights(self.samples, objective, self.is_scored)
        return float(predictions.compute_scores(objective.metric, self.y, row_weights)[0])

    def compute_test_risks(self, test: Samples, predictions: np.ndarray, objective: Objective) -> np.ndarray:
        """Return the risks, (grid points,), of `predictions`, (grid points, test rows, outputs), on `test`."""
        row_weights = compute_row_weights(test, objective)
        return objective.metric.compute_score(self.scale_targets(test.y), predictions, row_weights)
