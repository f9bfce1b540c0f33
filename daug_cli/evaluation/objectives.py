"""The `--metric` options: each metric with its units, and what it needs from a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.binary_metrics import AveragePrecisionLoss, F1Loss, RocAucLoss
from daug_cli.evaluation.metrics import (
    AbsoluteError,
    BrierScore,
    ErrorRate,
    LogLoss,
    Metric,
    ScoreDistance,
    SquaredError,
)

type Response = Literal["predictions", "scores", "probabilities"]  # what a model gives; each includes the previous
RESPONSES: tuple[Response, ...] = ("predictions", "scores", "probabilities")
CLASSIFICATION_METRIC_NAMES = (
    "balanced_accuracy",
    "accuracy",
    "f1",
    "roc_auc",
    "average_precision",
    "brier",
    "log_loss",
)
REGRESSION_METRIC_NAMES = ("squared_error", "absolute_error")
METRIC_NAMES = CLASSIFICATION_METRIC_NAMES + REGRESSION_METRIC_NAMES
MIN_BASELINE_RISK = 1e-12


@dataclass(frozen=True)
class Objective:
    """A metric as `advise` optimises and reports it. Its value is called the risk, and lower is better."""

    name: str
    label: str
    metric: Metric
    convert_to_score: Callable[[float], float]  # from the risk to the value that scikit-learn's function has
    is_relative: bool  # whether a gain is in per cent of the baseline's risk, and not in points
    required_response: Response = "predictions"
    weights_classes: bool = False  # whether each class has the same total weight
    smooth_metric: Metric | None = None  # added to a discontinuous `metric` for selection, to reduce its variance
    loss_label: str | None = None  # what a relative gain reduces, if the score that `label` names is its negative

    @property
    def gain_unit(self) -> str:
        """The unit of a gain."""
        return f"% of {self.loss_label or self.label} saved" if self.is_relative else f"points of {self.label}"

    def is_supported_by(self, response: Response) -> bool:
        """Return whether it can be computed for a model that gives `response`."""
        return RESPONSES.index(response) >= RESPONSES.index(self.required_response)

    def compute_gain(self, baseline_risk: float, risk: float) -> float:
        """Return the gain over the baseline, in `gain_unit`. It is positive if `risk` is better."""
        unit = max(baseline_risk, MIN_BASELINE_RISK) if self.is_relative else 1
        return float(100 * (baseline_risk - risk) / unit)


def _compute_complement(risk: float) -> float:
    return 1 - risk


def list_classification_objectives(class_count: int, positive_class: int) -> list[Objective]:
    """Return the objectives for classes, the default first."""
    error_rate = ErrorRate(class_count)
    smooth_metric = ScoreDistance(class_count)
    f1_loss = F1Loss(class_count, positive_class)
    auc_loss = RocAucLoss(class_count, positive_class)
    precision_loss = AveragePrecisionLoss(class_count, positive_class)
    return [
        Objective(
            "balanced_accuracy",
            "balanced accuracy",
            error_rate,
            _compute_complement,
            is_relative=False,
            weights_classes=True,
            smooth_metric=smooth_metric,
        ),
        Objective("accuracy", "accuracy", error_rate, _compute_complement, False, smooth_metric=smooth_metric),
        Objective("f1", "F1", f1_loss, _compute_complement, False),
        Objective("roc_auc", "ROC AUC", auc_loss, _compute_complement, False, "scores"),
        Objective("average_precision", "average precision", precision_loss, _compute_complement, False, "scores"),
        Objective("brier", "Brier score", BrierScore(class_count), float, True, "probabilities"),
        Objective("log_loss", "log loss", LogLoss(class_count), float, True, "probabilities"),
    ]


def list_regression_objectives(target_scale: float) -> list[Objective]:
    """Return the objectives for real targets, the default first. Risks are on targets divided by `target_scale`."""
    return [
        Objective("squared_error", "squared error", SquaredError(), lambda risk: risk * target_scale**2, True),
        Objective("absolute_error", "absolute error", AbsoluteError(), lambda risk: risk * target_scale, True),
    ]


def find_positive_class(samples: Samples, positive_label: str | None) -> int:
    """Return the index of the class `positive_label` or, by default, of the rarest class; the last if several are."""
    if positive_label is None:
        class_sizes = np.bincount(samples.strata, minlength=len(samples.classes))
        return len(class_sizes) - 1 - int(class_sizes[::-1].argmin())
    if len(samples.classes) != 2:
        raise DaugError(f"--positive needs two classes and the target has {len(samples.classes)}; leave it out")
    if positive_label not in samples.classes:
        first, second = samples.classes
        raise DaugError(f"--positive {positive_label!r} is not a class; choose {first!r} or {second!r}")
    return samples.classes.index(positive_label)
