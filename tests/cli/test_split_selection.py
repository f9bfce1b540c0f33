"""The split that `daug advise` selects, and the flags that override it."""

import json
from pathlib import Path

import numpy as np
import pytest

from daug_cli.api.advise import AdviceRequest, compute_file_advice
from daug_cli.data.tabular.options import ReadOptions
from experiments.advice_study.dependence import generate_series, generate_subjects
from tests.data.media_files import write_image_directory


@pytest.mark.parametrize(
    ("generate_tables", "expected_split"),
    [
        (generate_subjects, {"kind": "group", "column": "patient_id"}),
        (generate_series, {"kind": "time", "column": "date"}),
    ],
)
@pytest.mark.usefixtures("unrepeated_folds", "unrendered_plots")
def test_advise_does_not_leak_dependent_rows(run_command, generate_tables, expected_split):
    train, _ = generate_tables(np.random.default_rng(0), False)
    train.to_csv("train.csv", index=False)
    result = run_command("advise train.csv --target y --model knn --json")
    summary = json.loads(result.out)
    random_split_summary = json.loads(run_command("advise train.csv --target y --model knn --split random --json").out)
    assert summary["split"] == expected_split
    assert "Split: " in result.err
    assert summary["verdict"] != "augment"
    assert summary["baseline"]["score"] > 1.2 * random_split_summary["baseline"]["score"]


@pytest.mark.parametrize("generate_tables", [generate_subjects, generate_series])
def test_interval_covers_nine_of_ten_real_gains_on_dependent_rows(generate_tables):
    request = AdviceRequest(
        path=Path("train.csv"), read_options=ReadOptions(target="y"), model_name="knn", test_path=Path("test.csv")
    )
    covered_count = 0
    for seed in range(10):
        train, test = generate_tables(np.random.default_rng(seed), False)
        train.to_csv("train.csv", index=False)
        test.to_csv("test.csv", index=False)
        analysis = compute_file_advice(request).analysis
        comparison = analysis.test_comparison
        real_gain = comparison.objective.compute_gain(comparison.baseline_risk, comparison.best_risk)
        interval = analysis.result.advice.gain
        covered_count += interval.low < real_gain < interval.high
    assert covered_count >= 9


def test_advise_rejects_conflicting_split_flags(run_failing_command):
    train, _ = generate_series(np.random.default_rng(0), False)
    train.to_csv("in.csv", index=False)
    assert "only one" in run_failing_command("advise in.csv --target y --time date --split random")


@pytest.mark.parametrize(
    ("pattern", "expected_message"), [("speaker(.)", "does not match"), ("(", "not a regular expression")]
)
def test_advise_rejects_unusable_group_pattern(run_failing_command, pattern, expected_message):
    assert expected_message in run_failing_command(
        f"advise {write_image_directory()} --backbone random --group {pattern}"
    )
