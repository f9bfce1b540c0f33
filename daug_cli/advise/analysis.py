"""What `advise` reports besides the verdict: the effect on every metric, test scores, and the value of more rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE
from daug_cli.advise.forecast import Forecast, LearningCurve, forecast_risks
from daug_cli.advise.search import Search
from daug_cli.advise.selection import SearchResult
from daug_cli.advise.verdict import Conclusion
from daug_cli.core.errors import DaugError
from daug_cli.core.progress import track_items
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.objectives import Objective, Response
from daug_cli.evaluation.scoring import Scoring

LEARNING_CURVE_FRACTIONS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Comparison:
    """The risks under one objective of the baseline and the best candidate, and of the alternative if there is one."""

    objective: Objective
    baseline_risk: float
    best_risk: float
    alternative_risk: float | None = None

    @staticmethod
    def from_test_risks(objective: Objective, risks: Iterable[float]) -> Comparison:
        """Return the comparison of `risks` on a test set, in the order of the fields."""
        risks = list(map(float, risks))
        if not np.isfinite(risks).all():
            raise DaugError(
                f"{objective.name} is undefined on the test file, which has one class; give both, or omit --test"
            )
        return Comparison(objective, *risks)

    def convert_to_scores(self) -> dict[str, float]:
        """Return the scores in scikit-learn's units, by `baseline`, `best` and `alternative`."""
        risks = {"baseline": self.baseline_risk, "best": self.best_risk, "alternative": self.alternative_risk}
        return {name: self.objective.convert_to_score(risk) for name, risk in risks.items() if risk is not None}


@dataclass(frozen=True, eq=False)
class Analysis:
    """A search with everything that is reported about it."""

    result: SearchResult
    metric_comparisons: list[Comparison]  # on the held-out rows that selected the candidate
    test_comparison: Comparison | None
    curve: LearningCurve | None  # None past the time limit, or if the model cannot be fitted to so few rows
    forecast: Forecast | None

    @property
    def equivalent_row_count(self) -> float | None:
        """The number of further real rows that the expected gain is worth. It may be infinite."""
        if self.forecast is None:
            return None
        advice = self.result.advice
        unit = advice.baseline_risk if self.result.search.scoring.objective.is_relative else 1
        return self.forecast.count_equivalent_rows(advice.gain.mean / 100 * unit)


def compare_metrics(advice: Conclusion, scoring: Scoring, response: Response) -> list[Comparison]:
    """Return the held-out risks under every objective that a model which gives `response` supports."""
    evaluations = advice.compared_evaluations
    evaluations[0] = advice.best.baseline  # the one that was validated in the same way as the best
    comparisons = []
    for objective in dict.fromkeys([scoring.objective, *scoring.objectives]):
        if objective.is_supported_by(response):
            risks = [scoring.compute_risk(evaluation.predictions, objective) for evaluation in evaluations]
            if np.isfinite(risks).all():
                comparisons.append(Comparison(objective, *risks))
    return comparisons


def _compare_on_test(result: SearchResult, test: Samples) -> Comparison:
    risks = result.compute_test_risks(test, result.advice.compared_evaluations)
    return Comparison.from_test_risks(result.search.scoring.objective, risks)


def _compute_variance_floor(scoring: Scoring) -> float:
    """Return `LearningCurve.variance_floor`. F1, for example, has no influences if no row is predicted positive."""
    objective = scoring.objective
    if objective.metric.is_mean or objective.is_relative:
        return 0
    return scoring.compute_variance_floor(scoring.row_weights)


def compute_learning_curve(search: Search, baseline: CandidateEvaluation | None = None) -> LearningCurve:
    """Return the baseline's held-out losses at several training sizes, tuned again at each.

    `baseline` is its evaluation by `search.folds`, if that is already known.
    """
    scoring = search.scoring
    train_sizes = []
    row_losses = []
    for fraction in track_items(LEARNING_CURVE_FRACTIONS, "learning curve"):
        folds = search.folds if fraction == 1 else search.build_folds(fraction)
        if fraction == 1 and baseline is not None:
            evaluation = baseline
        else:
            (evaluation,) = search.evaluate_in_folds([[BASELINE]], folds)
        train_sizes.append(np.mean([len(fold.x) for fold, _ in folds]))
        row_losses.append(evaluation.losses[evaluation.grid_index])
    return LearningCurve(
        train_sizes=np.array(train_sizes),
        row_losses=np.array(row_losses),
        row_weights=scoring.row_weights,
        groups=scoring.validator.groups,
        row_count=len(scoring.samples),
        max_risk=math.inf if scoring.objective.is_relative else 1,
        variance_floor=_compute_variance_floor(scoring),
    )


def analyse_result(result: SearchResult, test: Samples | None = None) -> Analysis:
    """Return the analysis of `result`, with the real scores on `test` if it is given."""
    test_comparison = None if test is None else _compare_on_test(result, test)
    curve = None
    if not result.search.options.is_past_deadline:
        try:
            curve = compute_learning_curve(result.search, result.fold_baseline)
        except DaugError:  # a user's estimator may need more rows than the smallest size has
            curve = None
    forecast = None if curve is None else forecast_risks(curve)
    comparisons = compare_metrics(result.advice, result.search.scoring, result.search.model.learner.response)
    return Analysis(result, comparisons, test_comparison, curve, forecast)
