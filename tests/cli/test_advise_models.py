"""`daug advise` with a user's estimator and another metric."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

MODEL_SOURCE = """
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


def build_pipeline():
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]), (SimpleImputer(), ["a", "b"]))
    return make_pipeline(encoder, LogisticRegression(tol=1e-8))
"""


def write_table(path, row_count, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(row_count, 2)).round(3), columns=["a", "b"])
    table["town"] = rng.choice(["p", "q", "r"], row_count)
    table["label"] = np.where(table.a + (table.town == "p") + rng.normal(size=row_count) > 1.6, "default", "paid")
    table.loc[::9, "b"] = np.nan
    table.to_csv(path, index=False)
    return table


@pytest.mark.usefixtures("unrendered_plots")
def test_test_scores_equal_the_users_own_fit(run_command, monkeypatch):
    monkeypatch.delitem(sys.modules, "my_models", raising=False)
    Path("my_models.py").write_text(MODEL_SOURCE)
    train = write_table("train.csv", 300, seed=0)
    test = write_table("test.csv", 400, seed=1)
    command = (
        "advise train.csv --target label --model my_models:build_pipeline --metric average_precision --test test.csv"
    )

    advice = json.loads(run_command(f"{command} --json").out)

    model = sys.modules["my_models"].build_pipeline().fit(train.drop(columns="label"), train.label)
    probabilities = model.predict_proba(test.drop(columns="label"))[:, 0]
    assert advice["positive"] == "default"
    expected_score = average_precision_score(test.label == "default", probabilities)
    assert advice["test_scores"]["baseline"] == pytest.approx(expected_score, abs=1e-4)
    assert advice["test_scores"]["best"] == pytest.approx(expected_score, abs=0.1)
    assert advice["gain_unit"] == "points of average precision"
    assert {"brier", "f1", "roc_auc"} <= set(advice["metrics"])
    assert [point["rows"] for point in advice["forecast"]] == [300, 600, 1200]


def test_text_shows_the_rivals_and_the_test_scores_without_a_recommendation(run_command):
    write_table("train.csv", 300, seed=0)
    write_table("test.csv", 400, seed=1)
    output = run_command("advise train.csv --target label --model logistic --metric f1 --test test.csv").out
    assert "Verdict: do not augment" in output
    assert "class_weights" in output
    assert "threshold" in output
    assert "Real F1 on the test file: baseline" in output


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("--model trees", "there is no model"),
        ("--model absent:build", "cannot load --model"),
        ("--model pathlib:Path", "give an instance"),
        ("--model sklearn.linear_model:LogisticRegression", "must itself encode"),
        ("--metric absolute_error", "is not for classes"),
        ("--positive late", "is not a class"),
        ("--time-limit -1", "positive number"),
    ],
)
def test_invalid_flag_is_refused(run_failing_command, flags, expected_message):
    write_table("train.csv", 60, seed=0)
    assert expected_message in run_failing_command(f"advise train.csv --target label {flags}")
