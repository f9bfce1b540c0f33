"""The advice as lines of text."""

import math
from collections.abc import Iterator, Sequence

from daug_cli.advise.analysis import Analysis, Comparison
from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.ranking import RankedCandidate
from daug_cli.advise.search import Search
from daug_cli.advise.verdict import Conclusion
from daug_cli.evaluation.intervals import GainInterval
from daug_cli.evaluation.objectives import Objective
from daug_cli.evaluation.scoring import Scoring
from daug_cli.report.advice_summary import list_forecast_scores, round_hyperparameters

LABEL_WIDTH = 42
METRIC_WIDTH = 20
SCORE_WIDTH = 12


def _format_gain(gain: float, objective: Objective) -> str:
    separator = "" if objective.is_relative else " "
    return f"{gain:+z.1f}{separator}{objective.gain_unit}"


def _format_interval(gain: GainInterval, objective: Objective) -> str:
    return f"{_format_gain(gain.mean, objective)}, 95% interval {gain.low:+z.1f} to {gain.high:+z.1f}"


def _format_training(evaluation: CandidateEvaluation, search: Search) -> str:
    terms = [f"{name}={value:g}" for name, value in round_hyperparameters(evaluation.hyperparameters).items()]
    if evaluation.candidate.method == "class_weights" or search.model.weights_classes(search.scoring.objective):
        terms.append("classes weighted")
    return ", ".join(terms) or "its own settings"


def format_score(risk: float, scoring: Scoring) -> str:
    """Return the metric's name and its score for `risk`, with the positive class if there are two."""
    objective = scoring.objective
    score = objective.convert_to_score(risk)
    score_text = f"{score:.1%}" if objective.name == "balanced_accuracy" else f"{score:.4g}"
    text = f"{objective.label} {score_text}"
    classes = scoring.samples.classes
    return f"{text}; the positive class is {classes[scoring.positive_class]}" if len(classes) == 2 else text


def _format_baseline(analysis: Analysis, model_name: str) -> str:
    search = analysis.result.search
    advice = analysis.result.advice
    training = _format_training(advice.baseline, search)
    return f"Baseline: {model_name} ({training}), {format_score(advice.baseline_risk, search.scoring)}"


def _format_ranking(analysis: Analysis) -> Iterator[str]:
    result = analysis.result
    objective = result.search.scoring.objective
    criterion = "errors and Brier score" if objective.smooth_metric else objective.label
    yield f"Each scheme at its best, ranked by {criterion}. In-sample gains, biased by selection:"
    best_entries: dict[tuple[str, str], RankedCandidate] = {}
    for entry in result.advice.ranking:
        best_entries.setdefault((entry.evaluation.candidate.name, entry.evaluation.candidate.method), entry)
    for entry in best_entries.values():
        candidate = entry.evaluation.candidate
        yield f"  {candidate.label:<{LABEL_WIDTH}}{entry.gain:+z6.1f}  {candidate.role}".rstrip()
    ranked_names = {name for name, _ in best_entries}
    dropped_names = dict.fromkeys(item.name for item in result.dropped_candidates if item.name not in ranked_names)
    if dropped_names:
        yield f"  dropped in screening: {', '.join(dropped_names)}"


def format_metric_table(comparisons: Sequence[Comparison], best_label: str) -> Iterator[str]:
    """Yield a row for each of `comparisons`."""
    yield f"\nEvery metric on the same held-out rows, with {best_label} as the best:"
    headings = "".join(name.rjust(SCORE_WIDTH) for name in comparisons[0].convert_to_scores())
    yield f"  {'':<{METRIC_WIDTH}}{headings}"
    for comparison in comparisons:
        scores = "".join(f"{score:>{SCORE_WIDTH}.4g}" for score in comparison.convert_to_scores().values())
        gain = comparison.objective.compute_gain(comparison.baseline_risk, comparison.best_risk)
        direction = ""
        if round(gain, 1):
            direction = "best beats baseline" if gain > 0 else "baseline beats best"
        yield f"  {comparison.objective.label:<{METRIC_WIDTH}}{scores}  {direction}".rstrip()


def _format_forecast(analysis: Analysis) -> Iterator[str]:
    points = list_forecast_scores(analysis)
    if not points:
        return
    label = analysis.result.search.scoring.objective.label
    yield f"\nForecast of the baseline's {label} with more real rows, with 90% intervals:"
    for point in points:
        yield f"  {point['rows']:>7,} rows  {point['score']:.3g}  ({point['low']:.3g} to {point['high']:.3g})"
    row_count = analysis.equivalent_row_count
    if row_count is None or analysis.result.advice.gain.mean <= 0:
        return
    if math.isfinite(row_count):
        yield f"The expected gain of the best is worth about {float(f'{row_count:.2g}'):,.0f} more real rows."
    else:
        yield "The expected gain of the best exceeds that forecast for many times the real rows."


def _format_test_scores(comparison: Comparison) -> str:
    objective = comparison.objective
    scores = ", ".join(f"{name} {score:.4g}" for name, score in comparison.convert_to_scores().items())
    gain = _format_gain(objective.compute_gain(comparison.baseline_risk, comparison.best_risk), objective)
    return f"Real {objective.label} on the test file: {scores}. Real gain of the best: {gain}"


def format_verdict(advice: Conclusion, objective: Objective, test: Comparison | None) -> Iterator[str]:
    """Yield the verdict, the expected gain, and any real scores on a `test` set."""
    yield f"\nVerdict: {advice.verdict} ({advice.reason})"
    yield f"Expected gain of the best: {_format_interval(advice.gain, objective)}"
    if test:
        yield _format_test_scores(test)


def format_verdict_title(title: str, advice: Conclusion) -> str:
    """Return a figure's `title`, followed by the verdict and the expected gain."""
    gain = advice.gain
    return f"{title}: {advice.verdict} (expected gain {gain.mean:+.1f}, from {gain.low:+.1f} to {gain.high:+.1f})"


def format_advice(analysis: Analysis, model_name: str, notes: Sequence[str], next_step: str | None) -> Iterator[str]:
    """Yield the lines of the advice. `next_step` is the command or code that adds the recommended rows."""
    search = analysis.result.search
    advice = analysis.result.advice
    objective = search.scoring.objective
    best = advice.best.evaluation
    for note in notes:
        yield f"Note: {note}"
    yield search.scoring.plan.format_description()
    yield f"\n{_format_baseline(analysis, model_name)}"
    yield from _format_ranking(analysis)
    yield from format_metric_table(analysis.metric_comparisons, best.candidate.label)
    yield from _format_forecast(analysis)
    yield from format_verdict(advice, objective, analysis.test_comparison)
    if advice.alternative:
        evaluation = advice.alternative.entry.evaluation
        yield f"Expected gain of the alternative: {_format_interval(advice.alternative.gain, objective)}"
        yield f"Next: train on the real rows with {_format_training(evaluation, search)}."
    if advice.recommends_augmentation:
        training = _format_training(best, search)
        if best.candidate.row_weight != 1:
            training += f", and give each synthetic row the weight {best.candidate.row_weight:g}"
        yield f"Next:\n  {next_step}"
        yield f"Then train with {training}."
