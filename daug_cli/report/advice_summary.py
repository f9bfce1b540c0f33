"""The advice as plain data, for JSON."""

import math
from collections.abc import Sequence

from daug_cli.advise.analysis import Analysis, Comparison
from daug_cli.advise.ranking import RankedCandidate
from daug_cli.advise.verdict import Alternative, Conclusion
from daug_cli.evaluation.learners.base import Hyperparameters
from daug_cli.evaluation.scoring import Scoring


def round_hyperparameters(hyperparameters: Hyperparameters) -> dict[str, float]:
    """Return `hyperparameters` with λ at three significant digits."""
    return {name: float(f"{value:.3g}") if name == "ridge" else value for name, value in hyperparameters.items()}


def summarise_entry(entry: RankedCandidate) -> dict[str, object]:
    """Return one row of the ranking."""
    candidate = entry.evaluation.candidate
    return {
        "scheme": candidate.name,
        "settings": candidate.settings,
        "copies": candidate.copy_count if candidate.method == "copies" else None,
        "balance": candidate.method == "balance",
        "alpha": candidate.alpha if candidate.method == "copies" else None,
        "row_weight": None if candidate.is_rival else candidate.row_weight,
        "regularisation": round_hyperparameters(entry.evaluation.hyperparameters),
        "validation": "leave-one-out" if entry.evaluation.is_leave_one_out else "folds",
        "control": candidate.is_control,
        "apparent_gain": entry.gain,
        "apparent_gain_se": entry.gain_error,
    }


def list_forecast_scores(analysis: Analysis) -> list[dict[str, float]]:
    """Return the baseline's forecast score, with its interval, at each row count."""
    if analysis.forecast is None:
        return []
    convert_to_score = analysis.result.search.scoring.objective.convert_to_score
    scores = []
    for point in analysis.forecast.risks:
        low, high = sorted([convert_to_score(point.low), convert_to_score(point.high)])
        scores.append({"rows": point.row_count, "score": convert_to_score(point.risk), "low": low, "high": high})
    return scores


def list_search_notes(analysis: Analysis) -> list[str]:
    """Return the notes on what the search left out."""
    search = analysis.result.search
    notes = search.scoring.list_notes()
    if search.is_truncated:
        notes.append(f"the time limit stopped the search; candidates evaluated: {len(analysis.result.advice.ranking)}")
    if analysis.forecast is None:
        cause = "the time limit was reached" if search.options.is_past_deadline else "the model fails on fewer rows"
        notes.append(f"there is no forecast, since {cause}")
    return notes


def _summarise_alternative(alternative: Alternative | None) -> dict[str, object] | None:
    if alternative is None:
        return None
    evaluation = alternative.entry.evaluation
    return {
        "name": evaluation.candidate.name,
        "regularisation": round_hyperparameters(evaluation.hyperparameters),
        "gain": alternative.gain.mean,
        "gain_low": alternative.gain.low,
        "gain_high": alternative.gain.high,
    }


def summarise_conclusion(
    advice: Conclusion, scoring: Scoring, comparisons: Sequence[Comparison], test: Comparison | None
) -> dict[str, object]:
    """Return the keys of `--json` that every model has. `test` is the comparison on a test set."""
    objective = scoring.objective
    summary: dict[str, object] = {
        "verdict": advice.verdict,
        "reason": advice.reason,
        "metric": objective.name,
        "best": summarise_entry(advice.best),
        "gain": advice.gain.mean,
        "gain_low": advice.gain.low,
        "gain_high": advice.gain.high,
        "gain_unit": objective.gain_unit,
        "alternative": _summarise_alternative(advice.alternative),
    }
    if test:
        test_gain = objective.compute_gain(test.baseline_risk, test.best_risk)
        summary["test_gain"] = test_gain if advice.recommends_augmentation else 0.0
        summary["test_scores"] = test.convert_to_scores()
    baseline_score = objective.convert_to_score(advice.baseline_risk)
    return summary | {
        "positive": scoring.samples.classes[scoring.positive_class] if len(scoring.samples.classes) == 2 else None,
        "metrics": {item.objective.name: item.convert_to_scores() for item in comparisons},
        "rows": len(scoring.samples),
        "split": {"kind": scoring.plan.kind, "column": scoring.plan.column},
        "baseline": {
            "score": 100 * baseline_score if objective.name == "balanced_accuracy" else baseline_score,
            "regularisation": round_hyperparameters(advice.baseline.hyperparameters),
        },
    }


def summarise_analysis(analysis: Analysis) -> dict[str, object]:
    """Return the keys of `--json` that do not depend on where the data came from."""
    result = analysis.result
    summary = summarise_conclusion(
        result.advice, result.search.scoring, analysis.metric_comparisons, analysis.test_comparison
    )
    equivalent_row_count = analysis.equivalent_row_count
    is_row_count_known = equivalent_row_count is not None and math.isfinite(equivalent_row_count)
    return summary | {
        "forecast": list_forecast_scores(analysis),
        "equivalent_rows": round(equivalent_row_count or 0) if is_row_count_known else None,
    }
