"""Selecting a split from the id and time columns that a data set has."""

from collections.abc import Mapping

import numpy as np

from daug_cli.data.dataset import Samples
from daug_cli.data.split_plan import SplitPlan, renumber_groups
from daug_cli.data.splits.statistics import (
    MIN_GROUP_COUNT,
    compute_autocorrelation_p_value,
    is_grouping,
    measure_clustering,
    separate_missing_ids,
)

AUTOCORRELATION_SIGNIFICANCE = 0.02
MIN_TIME_COUNT = 6  # one period to train on, and five to score
MIN_SPEAKER_COUNT = 5  # recordings often have few speakers, and this many fill the folds
MAX_UNDATED_FRACTION = 0.1
MAX_CLUSTERING_INPUT_COUNT = 1000


def plan_random_split(row_count: int, reason: str) -> SplitPlan:
    """Return the plan in which each row is its own group."""
    return SplitPlan(np.arange(row_count), "random", None, reason)


def plan_group_split(column: str, codes: np.ndarray, reason: str) -> SplitPlan:
    """Return the plan that groups rows by `codes`, (rows,), which are -1 where a row has no id."""
    return SplitPlan(separate_missing_ids(codes), "group", column, reason)


def plan_time_split(column: str, times: np.ndarray, reason: str) -> SplitPlan:
    """Return the plan that orders rows by `times`, (rows,).

    A row whose time is NaN takes the time of the preceding dated row, or of the first dated row if none precedes it.
    """
    is_undated = np.isnan(times)
    first_dated_index = np.isfinite(times).argmax()
    source_indices = np.maximum.accumulate(np.where(is_undated, first_dated_index, np.arange(len(times))))
    imputed_times = np.where(is_undated, times[source_indices], times)
    return SplitPlan(renumber_groups(imputed_times), "time", column, reason)


def _select_grouping(samples: Samples, plans: list[SplitPlan]) -> SplitPlan:
    """Return the plan with the fewest groups among those that have at least half of the best clustering score."""
    if len(plans) == 1:
        return plans[0]
    inputs = samples.x.reshape(len(samples), -1)[:, :MAX_CLUSTERING_INPUT_COUNT]
    values = np.column_stack([inputs, samples.targets()])
    scores = [measure_clustering(plan.groups, values) for plan in plans]
    best_score = max(scores)
    threshold = min(best_score, best_score / 2)  # the best score may be negative
    eligible_plans = [plan for plan, score in zip(plans, scores, strict=True) if score >= threshold]
    return min(eligible_plans, key=lambda plan: plan.group_count)


def _compute_time_p_values(samples: Samples, times: Mapping[str, np.ndarray]) -> dict[str, float]:
    """Return the p-value of the targets' autocorrelation along each of `times` that has enough dated rows."""
    p_values = {}
    for column, values in times.items():
        is_dated = np.isfinite(values)
        known_times = values[is_dated]
        if is_dated.mean() >= 1 - MAX_UNDATED_FRACTION and len(np.unique(known_times)) >= MIN_TIME_COUNT:
            p_values[column] = compute_autocorrelation_p_value(known_times, samples.targets()[is_dated])
    return p_values


def select_split(samples: Samples, ids: Mapping[str, np.ndarray], times: Mapping[str, np.ndarray]) -> SplitPlan:
    """Return a group split by one of `ids`, or else a time split by one of `times`, or else a random split.

    `ids` and `times` map the names of the candidate columns to their values, (rows,).
    """
    min_group_count = MIN_SPEAKER_COUNT if samples.kind == "audio" else MIN_GROUP_COUNT
    group_plans = [
        plan_group_split(column, codes, "its values repeat")
        for column, codes in ids.items()
        if is_grouping(codes, min_group_count)
    ]
    if group_plans:
        return _select_grouping(samples, group_plans)
    p_values = _compute_time_p_values(samples, times)
    if not p_values:
        return plan_random_split(len(samples), "no id marks groups, and no column gives a time")
    column = min(p_values, key=lambda name: p_values[name])
    bonferroni_p_value = p_values[column] * len(p_values)
    if bonferroni_p_value <= AUTOCORRELATION_SIGNIFICANCE:
        return plan_time_split(column, times[column], "the target is autocorrelated in that order")
    reason = f"no id marks groups, and the target is not autocorrelated along {column!r}"
    return plan_random_split(len(samples), reason)
