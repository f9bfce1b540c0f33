"""Confidence intervals of a classifier's gain, and the per-row terms from which they are computed."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from daug_cli.evaluation.intervals import estimate_fixed_test_gain, estimate_resampled_gain
from daug_cli.evaluation.metrics import compute_accuracy_terms

NO_DIFFERENCE = "no detectable difference"


def test_accuracy_terms_average_to_the_scikit_learn_scores():
    y, predicted_labels = np.random.default_rng(0).choice(3, (2, 90), p=[0.7, 0.2, 0.1])
    terms, balanced_terms = compute_accuracy_terms(y, np.eye(3)[predicted_labels])
    assert terms.mean() == pytest.approx(accuracy_score(y, predicted_labels))
    assert balanced_terms.mean() == pytest.approx(balanced_accuracy_score(y, predicted_labels))


def test_resampled_interval_is_widened_for_overlapping_splits():
    differences = 1.5 + 4 * stats.zscore(np.random.default_rng(0).normal(size=100))
    uncorrected = stats.ttest_1samp(differences, 0).confidence_interval()
    corrected = estimate_resampled_gain(differences, test_fraction=0.2)
    assert uncorrected.low > 0
    assert corrected.verdict == NO_DIFFERENCE
    width_ratio = (corrected.high - corrected.low) / (uncorrected.high - uncorrected.low)
    assert width_ratio == pytest.approx((1 + 100 / 4) ** 0.5)


def test_fixed_test_interval_has_nominal_coverage_without_a_true_gain():
    rng = np.random.default_rng(0)
    seed_noise = 0.3 * rng.normal(size=(1000, 3, 1))
    test_set_noise = rng.normal(size=(1000, 1, 20))
    intervals = [estimate_fixed_test_gain(blocks.mean(1), blocks) for blocks in seed_noise + test_set_noise]
    coverage = np.mean([interval.verdict == NO_DIFFERENCE for interval in intervals])
    assert 0.93 < coverage < 0.98


def test_equal_gains_in_every_repeat_are_no_evidence():
    assert estimate_resampled_gain(np.full(3, 100 / 24), 0.2).verdict == "too few repeats to tell"
