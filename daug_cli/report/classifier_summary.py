"""The classifier rows of a run, aggregated over repeats: one summary for each problem, training size and method."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from daug_cli.evaluation.intervals import GainInterval, estimate_fixed_test_gain, estimate_resampled_gain
from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_method_name
from daug_cli.report.grouping import GroupKey, group_by_problem, group_rows
from daug_cli.report.labels import format_settings
from daug_cli.report.seeds import pool_classifier_seeds

METRICS = ("accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class Score:
    """A metric in per cent, over the repeats that did not diverge, and its gain over `none` in points.

    A value that cannot be estimated is NaN.
    """

    mean: float
    standard_deviation: float
    gain: GainInterval


@dataclass(frozen=True, kw_only=True)
class MethodSummary:
    """The results of one method, which is a scheme at one value of each swept setting, at one training size."""

    problem: str  # the title from `group_by_problem`
    part: str  # empty if the run has no parts
    dataset: str
    caveat: str  # empty if the data set has none
    scheme: str
    swept: GroupKey  # the scheme's swept settings
    row_count: int  # of real training rows
    protocol: str
    epoch_count: int | None
    budget: str
    reductions: str  # what is below the full budget, if anything
    repeat_count: int  # under protocol=paper, the number of bootstrap draws
    diverged_count: int
    majority_accuracy: float  # of always predicting the majority class, in per cent
    accuracy: Score
    balanced_accuracy: Score

    @property
    def method(self) -> str:
        """The scheme and its swept settings, such as `masking keep=0.9`."""
        return " ".join([self.scheme, *format_settings(self.swept)])

    @property
    def display_name(self) -> str:
        """`method` for a figure or a table."""
        return format_method_name(self.scheme, self.swept)


def summarise_classifiers(results: Results) -> list[MethodSummary]:
    """Return the summaries of the classifier rows of `results`, by problem, then training size, then method."""
    summaries: list[MethodSummary] = []
    for title, problem_rows in group_by_problem(results.select_rows("classifier")):
        for _, rows in group_rows(problem_rows, ["rows"]):
            summaries += _summarise_methods(
                title, pool_classifier_seeds(rows, results.swept_columns), results.swept_columns
            )
    return summaries


def group_summaries(
    summaries: Iterable[MethodSummary], key: Callable[[MethodSummary], Hashable]
) -> list[list[MethodSummary]]:
    """Return the groups of `summaries` that have equal keys, in order of first appearance."""
    groups: dict[Hashable, list[MethodSummary]] = {}
    for summary in summaries:
        groups.setdefault(key(summary), []).append(summary)
    return list(groups.values())


def group_comparisons(summaries: Iterable[MethodSummary]) -> list[list[MethodSummary]]:
    """Return the comparisons, each of which is the methods of one problem at one training size."""
    return group_summaries(summaries, lambda summary: (summary.problem, summary.row_count))


def _summarise_methods(title: str, rows: pd.DataFrame, swept_columns: Sequence[str]) -> Iterator[MethodSummary]:
    """Yield a summary for each method in `rows`, which have one problem and one training size."""
    baseline_rows = rows[rows.augment == "none"]
    for key, method_rows in group_rows(rows, ["augment", *swept_columns]):
        scheme = str(key.pop("augment"))
        first_row = method_rows.iloc[0].dropna()
        scores = _compute_scores(method_rows, None if scheme == "none" else baseline_rows)
        yield MethodSummary(
            problem=title,
            part=first_row.get("part", ""),
            dataset=first_row["dataset"],
            caveat=first_row.get("caveat", ""),
            scheme=scheme,
            swept=key,
            row_count=int(first_row["rows"]),
            protocol=first_row["protocol"],
            epoch_count=int(first_row["epochs"]) if "epochs" in first_row else None,
            budget=first_row.get("budget", ""),
            reductions=first_row.get("reduced", ""),
            repeat_count=len(method_rows),
            diverged_count=int(method_rows.diverged.sum()),
            majority_accuracy=100 * method_rows.majority_rate.mean(),
            accuracy=scores["accuracy"],
            balanced_accuracy=scores["balanced_accuracy"],
        )


def _compute_scores(rows: pd.DataFrame, baseline_rows: pd.DataFrame | None) -> dict[str, Score]:
    percentages = 100 * rows.reindex(columns=METRICS)  # a metric has no column if all runs of the problem diverged
    means = percentages.mean()
    standard_deviations = percentages.std()
    scores = {}
    for metric in METRICS:
        gain = _estimate_gain(rows, baseline_rows, metric)
        scores[metric] = Score(means[metric], standard_deviations[metric], gain)
    return scores


def _estimate_gain(rows: pd.DataFrame, baseline_rows: pd.DataFrame | None, metric: str) -> GainInterval:
    """Return the gain in `metric`, in points, over the repeats in which neither method diverged."""
    if baseline_rows is None or metric not in rows:
        return GainInterval(np.nan)
    pairs = rows.merge(baseline_rows, on="repeat", suffixes=("", "_baseline"))
    pairs = pairs.dropna(subset=[metric, f"{metric}_baseline"])
    if pairs.empty:
        return GainInterval(np.nan)
    differences = 100 * (pairs[metric] - pairs[f"{metric}_baseline"]).to_numpy()
    if rows.protocol.iloc[0] != "paired":  # bootstrap draws measure only the variance of testing, and seeds of training
        return GainInterval(differences.mean())
    if "test_share" in pairs:
        return estimate_resampled_gain(differences, pairs.test_share.mean())
    block_scores = _parse_block_scores(pairs[f"{metric}_blocks"])
    baseline_block_scores = _parse_block_scores(pairs[f"{metric}_blocks_baseline"])
    return estimate_fixed_test_gain(differences, 100 * (block_scores - baseline_block_scores))


def _parse_block_scores(column: pd.Series) -> np.ndarray:
    """Return the space-separated scores in `column`, shape (repeats, blocks). A single block is loaded as a number."""
    return np.array([str(scores).split() for scores in column], float)
