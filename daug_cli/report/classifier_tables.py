"""A classifier run's terminal summary and its table of gains."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from daug_cli.evaluation.intervals import GainInterval
from daug_cli.experiment.results import Results
from daug_cli.report.classifier_summary import MethodSummary, Score, group_comparisons, summarise_classifiers
from daug_cli.report.display_names import format_display_title
from daug_cli.report.tables import ReportTable

DEVIATION_DESCRIPTIONS = {  # by protocol
    "paired": "the standard deviation over repeats",
    "paper": "the standard deviation over 20 half-size bootstrap draws of one model's test rows",
    "seeds": "the standard deviation over seeds, each of which trains one model",
}
GAIN_CAPTION = (
    "Gains are in points over no augmentation. Each 95% interval stands alone, with no allowance for there being many."
)


def report_classifier_tables(results: Results) -> Iterator[ReportTable | str]:
    """Yield the lines that summarise each problem, and the table of gains."""
    summaries = summarise_classifiers(results)
    if not summaries:
        return
    comparisons = group_comparisons(summaries)
    for comparison in comparisons:
        yield from _format_comparison(comparison)
    caption = f"{format_score_caption(summaries)} {GAIN_CAPTION}"
    yield ReportTable("gain_table", _build_gain_cells(comparisons), caption, has_sections=True)


def format_score_caption(summaries: Sequence[MethodSummary]) -> str:
    """Return the sentence that explains `format_score`."""
    protocols = dict.fromkeys(summary.protocol for summary in summaries)
    return f"Test scores in per cent, ± {' or '.join(DEVIATION_DESCRIPTIONS[protocol] for protocol in protocols)}."


def _format_heading(summary: MethodSummary) -> str:
    return f"{summary.problem}: {_format_budget(summary)}; the majority class scores {summary.majority_accuracy:.1f}%"


def _format_comparison(comparison: Sequence[MethodSummary]) -> Iterator[str]:
    yield _format_heading(comparison[0])
    yield _format_line("", "accuracy", "balanced", "gain in accuracy over none [95% interval]")
    for summary in comparison:
        accuracy = format_score(summary.accuracy, summary)
        balanced_accuracy = format_score(summary.balanced_accuracy, summary)
        gain = _format_gain(summary.accuracy.gain)
        if gain:
            gain += f", {summary.accuracy.gain.verdict}"
        yield _format_line(summary.method, accuracy, balanced_accuracy, gain)


def _format_line(method: str, accuracy: str, balanced_accuracy: str, gain: str) -> str:
    return f"  {method:<23} {accuracy:<15} {balanced_accuracy:<15} {gain}".rstrip()


def _build_gain_cells(comparisons: Sequence[Sequence[MethodSummary]]) -> pd.DataFrame:
    rows = []
    for comparison in comparisons:
        for summary in comparison:
            row = {
                "problem": format_display_title(_format_heading(comparison[0])),
                "method": summary.display_name,
                "accuracy": format_score(summary.accuracy, summary),
                "balanced accuracy": format_score(summary.balanced_accuracy, summary),
                "gain": _format_gain(summary.accuracy.gain),
                "balanced gain": _format_gain(summary.balanced_accuracy.gain),
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _format_budget(summary: MethodSummary) -> str:
    if summary.protocol == "paper":
        repeats = "one model"
    elif summary.repeat_count == 1:
        repeats = "1 repeat"
    else:
        repeats = f"{summary.repeat_count} repeats"
    text = f"{summary.row_count:,} rows, {repeats}"
    if summary.reductions:
        text += f"; reduced to {summary.reductions}"
    return text


def format_score(score: Score, summary: MethodSummary) -> str:
    """Return the mean and the standard deviation of `score`, which is one of those of `summary`."""
    if np.isnan(score.mean):
        return "diverged"
    text = f"{score.mean:.2f}"
    if np.isfinite(score.standard_deviation):
        text += f" ± {score.standard_deviation:.2f}"
    if summary.diverged_count:
        text += f" ({summary.diverged_count} of {summary.repeat_count} diverged, left out)"
    return text


def _format_gain(gain: GainInterval) -> str:
    if np.isnan(gain.mean):
        return ""
    text = f"{gain.mean:+.2f}"
    if np.isfinite(gain.low):
        text += f" [{gain.low:+.2f}, {gain.high:+.2f}]"
    return text
