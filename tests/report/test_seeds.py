"""The merging of jobs that differ only in their seed."""

import numpy as np
import pytest

from daug_cli.report.classifier_summary import summarise_classifiers
from daug_cli.report.ridge_rows import select_ridge_rows
from daug_cli.report.seeds import remove_seeds_from_jobs
from tests.report.examples import build_classifier_records, build_results, build_ridge_record


def test_ridge_rows_become_means_with_standard_errors_within_each_other_override():
    records = [
        build_ridge_record(risk=risk * scale, risk_se=0.1, seed=seed, job=f"seed={seed} dataset.noise={scale}")
        for scale in (1, 10)
        for seed, risk in enumerate([1.0, 2.0, 6.0])
    ]
    rows = select_ridge_rows(remove_seeds_from_jobs(build_results(records)))
    assert list(rows.job) == ["dataset.noise=1", "dataset.noise=10"]
    assert list(rows.risk) == [3, 30]
    assert rows.risk_se.iloc[0] == pytest.approx(np.std([1, 2, 6], ddof=1) / 3**0.5)


def test_seeds_that_agree_keep_the_error_of_their_trials():
    records = [build_ridge_record(risk=1.0, risk_se=0.2, seed=seed) for seed in range(4)]
    records += [build_ridge_record(risk=1.0, estimator="equivalent", seed=seed) for seed in range(4)]
    assert list(select_ridge_rows(build_results(records)).risk_se) == pytest.approx([0.1, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("protocol", "expected_accuracies", "has_interval"),
    [("paired", [60, 70, 70, 90], True), ("paper", [65, 80], False)],
)
def test_classifier_repeats_are_pooled_and_paired_within_their_seed(protocol, expected_accuracies, has_interval):
    records = []
    for seed, (baseline, masking) in enumerate([([0.5, 0.6], [0.6, 0.7]), ([0.7, 0.8], [0.7, 0.9])]):
        columns = {"seed": seed, "job": f"seed={seed}", "protocol": protocol}
        records += build_classifier_records("none", baseline, **columns)
        records += build_classifier_records("masking", masking, **columns)
    _, summary = summarise_classifiers(remove_seeds_from_jobs(build_results(records)))
    assert summary.repeat_count == len(expected_accuracies)
    assert summary.accuracy.standard_deviation == pytest.approx(np.std(expected_accuracies, ddof=1))
    assert summary.accuracy.gain.mean == pytest.approx(7.5)
    assert np.isfinite(summary.accuracy.gain.low) == has_interval
