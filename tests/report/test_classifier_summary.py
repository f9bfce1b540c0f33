"""Aggregation of classifier rows over repeats."""

import numpy as np
import pytest

from daug_cli.report.classifier_summary import summarise_classifiers
from tests.report.examples import build_classifier_records, build_results


def test_gain_uses_repeats_in_which_neither_method_diverged():
    records = build_classifier_records("none", [0.5, 0.6, None, 0.7])
    records += build_classifier_records("masking", [0.6, 0.9, 0.9, None], keep=0.5)
    baseline, masking = summarise_classifiers(build_results(records, ["keep"]))
    assert baseline.method == "none"
    assert np.isnan(baseline.accuracy.gain.mean)
    assert masking.method == "masking keep=0.5"
    assert masking.repeat_count == 4
    assert masking.diverged_count == 1
    assert masking.majority_accuracy == 25
    assert masking.accuracy.mean == pytest.approx(80)
    assert masking.accuracy.standard_deviation == pytest.approx(np.std([60, 90, 90], ddof=1))
    assert masking.accuracy.gain.mean == pytest.approx(20)


@pytest.mark.parametrize("baseline_columns", [{"rows": 50}, {"features": "random_mlp"}])
def test_baseline_of_another_size_or_problem_gives_no_gain(baseline_columns):
    records = build_classifier_records("none", [0.5, 0.6], **baseline_columns)
    records += build_classifier_records("masking", [0.6, 0.9])
    _, masking = summarise_classifiers(build_results(records))
    assert np.isnan(masking.accuracy.gain.mean)


def test_problem_title_names_features_unless_they_are_identity():
    records = build_classifier_records("none", [0.5])
    records += build_classifier_records("none", [0.5], features="random_mlp")
    titles = [summary.problem for summary in summarise_classifiers(build_results(records))]
    assert titles == ["digits, mlp", "digits, random_mlp features, mlp"]
