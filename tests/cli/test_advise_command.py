"""`daug advise`: its output, its saved files and its errors."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daug_cli.advise.models import MODELS
from daug_cli.cli.arguments import MODEL_NAMES
from experiments.advice_study.dependence import generate_subjects
from tests.advise.samples import make_gaussian_classes


def save_samples(samples, path):
    frame = pd.DataFrame(samples.x).add_prefix("x")
    frame["$a b"] = samples.y
    frame.to_csv(path, index=False)


def save_visits(path):
    visits, _ = generate_subjects(np.random.default_rng(0), is_classification=False)
    visits.to_csv(path, index=False)


def test_model_choices_equal_the_registered_models():
    assert list(MODEL_NAMES) == list(MODELS)


def test_advice_ignores_the_test_file_and_suggests_a_working_command(run_command):
    save_samples(make_gaussian_classes(300, 80), "my data's.csv")
    save_samples(make_gaussian_classes(600, 80, seed=1), "test.csv")
    arguments = ("advise", "my data's.csv", "--target", "$a b", "--model", "knn", "--json")

    summary = json.loads(run_command(*arguments).out)
    tested_summary = json.loads(run_command(*arguments, "--test", "test.csv").out)

    test_scores = tested_summary.pop("test_scores")
    assert test_scores["best"] > test_scores["baseline"]
    assert tested_summary.pop("test_gain") == pytest.approx(100 * (test_scores["best"] - test_scores["baseline"]))
    assert Path(tested_summary["folder"], "advice.png").exists()
    assert summary == tested_summary | {"folder": summary["folder"]}
    assert summary["gain_low"] < summary["gain"] < summary["gain_high"]
    assert run_command(*shlex.split(summary["command"])[1:]).code == 0
    assert len(pd.read_csv("my data's-augmented.csv")) == 300 * (1 + summary["best"]["copies"])


@pytest.mark.usefixtures("unrepeated_folds")
def test_advice_is_saved_in_an_empty_working_directory_for_a_name_with_markup(run_command, monkeypatch):
    save_visits("cost_$_vs_$.csv")
    Path("empty").mkdir()
    monkeypatch.chdir("empty")

    assert run_command("advise ../cost_$_vs_$.csv --target y -o .").code == 0

    assert {path.name for path in Path().iterdir()} == {"advice.json", "advice.png", "advice.pdf"}


@pytest.mark.usefixtures("unrepeated_folds")
def test_advice_is_printed_and_saved_before_its_figure(run_command, monkeypatch):
    def raise_error(*arguments):
        raise RuntimeError("the figure cannot be drawn")

    save_visits("visits.csv")
    monkeypatch.setattr("daug_cli.api.advise.save_advice_figure", raise_error)

    result = run_command("advise visits.csv --target y -o advice")

    assert "the figure cannot be drawn" in result.code
    assert "Verdict" in result.out
    assert Path("advice/advice.json").exists()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("t.csv", "name its target"),
        ("absent.csv --target a", "does not exist"),
        ("t.csv --target real --model logistic", "needs classes"),
        ("t.csv --target same", "two classes"),
        ("t.csv --target real --group town", "too few"),
        ("t.csv --target town --task regression", "has text"),
        ("t.csv --target real -o .", "already holds"),
    ],
)
def test_invalid_request_fails_without_output(run_failing_command, arguments, expected_message):
    columns = {"a": np.arange(30) / 7, "same": 1.5, "real": np.arange(30) / 3, "town": ["p", "q"] * 15}
    pd.DataFrame(columns).to_csv("t.csv", index=False)

    assert expected_message in run_failing_command(f"advise {arguments}")
    assert not list(Path().glob("outputs/*"))


def test_too_many_rows_fail_without_output(run_failing_command):
    pd.DataFrame(np.random.default_rng(0).random((20_001, 2))).to_csv("long.csv", index=False, header=False)

    assert "add --sample" in run_failing_command("advise long.csv --target -1")
    assert not list(Path().glob("outputs/*"))
