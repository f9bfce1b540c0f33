"""`daug run estimator=classifier`: its protocols and reports."""

import re
from pathlib import Path

import pytest

DIGITS_OVERRIDES = (
    "dataset=digits estimator=classifier "
    "estimator.classifier.epochs=10 estimator.classifier.rows=[300] estimator.classifier.repeats=4"
)


def test_schemes_share_splits_and_initial_weights(run_experiment):
    table = run_experiment(f"{DIGITS_OVERRIDES} augment=[none,noise] augment.noise.sigma=0", figures=True)
    assert list(table.accuracy[:4]) == pytest.approx(list(table.accuracy[4:]))
    assert table.accuracy.nunique() > 1
    assert table.accuracy.min() > 0.6
    assert "no detectable difference" in table.attrs["out"]
    assert {"forest.png", "training.png", "gain_table.tex"} <= {
        path.name for path in table.attrs["run_directory"].iterdir()
    }


def test_paper_protocol_bootstraps_half_of_the_test_rows(run_experiment):
    table = run_experiment(f"{DIGITS_OVERRIDES} augment=none estimator.classifier.protocol=paper")
    accuracy = table.accuracy.mean()
    binomial_deviation = (accuracy * (1 - accuracy) / 180) ** 0.5
    assert len(table) == 20
    assert table.accuracy.std() == pytest.approx(binomial_deviation, rel=0.4)


def test_diverged_repeats_are_excluded_from_the_mean(run_experiment):
    table = run_experiment(f"{DIGITS_OVERRIDES} augment=[none,noise] augment.noise.sigma=1e30", figures=True)
    expected = [0] * 4 + [1] * 4
    assert list(table.diverged) == expected
    assert list(table.accuracy.isna()) == expected
    assert "| Gaussian noise | diverged | diverged |" in (table.attrs["run_directory"] / "gain_table.md").read_text()


def test_table_is_written_when_one_data_set_is_unavailable(run_experiment, server):
    Path("configs/exp").mkdir(parents=True)
    parts = f"{{a: [dataset=digits], b: [dataset=sonar, \"dataset.url='{server.url}/refuse'\"]}}"
    Path("configs/exp/two.yaml").write_text(f"# @package _global_\nplot: {{kind: pnl_table}}\nparts: {parts}")
    table = run_experiment(
        "--config-dir configs +exp=two augment=[none,smote] estimator=classifier estimator.classifier.epochs=1",
        figures=True,
    )
    markdown = (table.attrs["run_directory"] / "pnl_table.md").read_text()
    assert len(re.findall(r"(?:not run \| ){6}[\d. ±]+‡ \|", markdown)) == 2
    assert "‡ Digits: quick budget" in markdown
    assert "Sonar was not run" in markdown


def test_sonar_baseline_has_the_reference_accuracy(run_experiment, real_data):
    table = run_experiment(f"dataset=sonar data_dir={real_data} augment=none estimator=classifier budget=paper")
    assert len(table) == 100
    assert table.accuracy.mean() == pytest.approx(0.84, abs=0.02)
