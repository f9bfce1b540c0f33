"""Confidence intervals for the gain of one method over another, from paired repeats."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import stdtrit

from daug_cli.data.split_plan import SplitPlan
from daug_cli.evaluation.splits import assign_equal_periods

TEST_BLOCK_COUNT = 20
EQUALITY_TOLERANCE = 1e-6  # above the rounding of results.csv
DIVERGED_LOSS = 100  # an epoch's mean; random guessing is under 10. Such a run may end finite, with its units dead


@dataclass(frozen=True)
class GainInterval:
    """A mean gain and its 95% interval, which is NaN if it cannot be estimated."""

    mean: float
    low: float = np.nan
    high: float = np.nan

    @property
    def verdict(self) -> str:
        """The interval's conclusion, in words."""
        if np.isnan(self.low):
            return "too few repeats to tell"
        if self.low > 0:
            return "better"
        return "worse" if self.high < 0 else "no detectable difference"


def compute_half_width(variance: float, degrees_of_freedom: float) -> float:
    """Return half the width of Student's two-sided 95% interval for an estimate with that `variance`."""
    return float(stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variance))


def _build_interval(mean: float, variance: float, degrees_of_freedom: float) -> GainInterval:
    half_width = compute_half_width(variance, degrees_of_freedom)
    return GainInterval(mean, mean - half_width, mean + half_width)


def _build_point_estimate(differences: np.ndarray) -> GainInterval:
    return GainInterval(differences.mean() if len(differences) else np.nan)


def compute_block_means(scores: np.ndarray, y: np.ndarray, plan: SplitPlan | None = None) -> list[float]:
    """Return the means of `scores`, (rows,), over blocks of a test set. Their variance measures its sampling error.

    The blocks are stratified by the classes `y`, (rows,), or, given the test rows' `plan`, are whole groups or periods.
    """
    if plan is None:
        sorted_scores = scores[np.argsort(y, kind="stable")]
        return [sorted_scores[start::TEST_BLOCK_COUNT].mean() for start in range(min(TEST_BLOCK_COUNT, len(scores)))]
    blocks = assign_equal_periods(plan) if plan.kind == "time" else plan.groups % TEST_BLOCK_COUNT
    deviation_sums = np.bincount(blocks, scores - scores.mean())[np.unique(blocks)]
    return list(scores.mean() + deviation_sums * len(deviation_sums) / len(scores))  # each block weighs as its rows do


def estimate_resampled_gain(differences: np.ndarray, test_fraction: float) -> GainInterval:
    """Return Nadeau and Bengio's corrected t interval for `differences`, (repeats,), over random splits.

    The splits overlap, so the variance does not decrease as 1/repeats.
    """
    repeat_count = len(differences)
    if repeat_count < 2:
        return _build_point_estimate(differences)
    if np.ptp(differences) < EQUALITY_TOLERANCE < abs(differences.mean()):
        return _build_point_estimate(differences)  # a few discrete scores can be equal by chance
    variance = (1 / repeat_count + test_fraction / (1 - test_fraction)) * differences.var(ddof=1)
    return _build_interval(differences.mean(), variance, repeat_count - 1)


def estimate_fixed_test_gain(differences: np.ndarray, block_differences: np.ndarray) -> GainInterval:
    """Return Welch's interval for `differences`, (repeats,), on one test set.

    Its variance is that over the repeats plus that over the blocks of `block_differences`, (repeats, blocks).
    """
    repeat_count = len(differences)
    if repeat_count < 2 or block_differences.shape[1] < 2:
        return _build_point_estimate(differences)
    counts = np.array([repeat_count, block_differences.shape[1]])
    variances = np.array([differences.var(ddof=1), block_differences.mean(0).var(ddof=1)]) / counts
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum() if variances.any() else 1
    return _build_interval(differences.mean(), variances.sum(), degrees_of_freedom)
