"""`compute_advice` and `augment_dataset`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, make_scorer, mean_absolute_error
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import daug_cli
from daug_cli.advise import search
from daug_cli.core.errors import DaugError

ROW_COUNT = 300


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROW_COUNT, 2)).round(3), columns=["a", "b"], index=np.arange(ROW_COUNT)[::-1])
    frame["count"] = rng.integers(90, size=ROW_COUNT).astype("int32")
    frame["colour"] = pd.Categorical(rng.choice(["red", "blue", "green"], ROW_COUNT))
    frame["town"] = rng.choice(["p", "q"], ROW_COUNT)
    frame.loc[:20, "b"] = np.nan
    frame["label"] = np.where(frame.a + rng.normal(size=ROW_COUNT) > 1.2, "<ill>", "well")
    return frame


class RecordingClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on the column `a`, without `sample_weight`, that records what it is fitted to."""

    fits = None

    def fit(self, X, y):
        self.fits.append((X, y))
        self.model_ = LogisticRegression().fit(X[["a"]], y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X[["a"]])

    def predict_proba(self, X):
        return self.model_.predict_proba(X[["a"]])


@pytest.fixture
def recorded_fits(monkeypatch):
    monkeypatch.setattr(search, "MIN_PROCESS_FIT_SECONDS", np.inf)
    monkeypatch.setattr(RecordingClassifier, "fits", [])
    return RecordingClassifier.fits


def test_estimator_gets_its_own_columns_dtypes_and_labels(table, recorded_fits):
    X = table.drop(columns="label")

    advice = daug_cli.compute_advice(X, table.label, RecordingClassifier(), "average_precision")

    assert max(len(x) for x, _ in recorded_fits) > ROW_COUNT
    for x, y in recorded_fits:
        pd.testing.assert_series_equal(x.dtypes, X.dtypes)
        assert set(y) == {"<ill>", "well"}
    assert advice.gain_low < advice.gain < advice.gain_high
    assert advice.to_dict()["positive"] == "<ill>"
    assert "class_weights" not in set(advice.ranking.scheme)
    assert advice.ranking.balance.any()
    assert "<ill>" not in advice._repr_html_()
    assert advice.verdict in repr(advice)
    assert list(Path().iterdir()) == []


def test_sampler_adds_the_evaluated_rows_in_a_pipeline(table, recorded_fits):
    X = table.drop(columns="label")
    advice = daug_cli.compute_advice(X, table.label, "knn", "roc_auc")
    sampler = advice.best_sampler
    expected_count = 2 * table.label.value_counts().max() if sampler.balance else ROW_COUNT * (1 + sampler.copies)

    make_pipeline(clone(sampler), RecordingClassifier()).fit(X, table.label)

    ((x, _),) = recorded_fits
    assert len(x) == expected_count
    pd.testing.assert_frame_equal(x[:ROW_COUNT], X.reset_index(drop=True))
    scores = cross_val_score(make_pipeline(advice.sampler, RecordingClassifier()), X, table.label, scoring="roc_auc")
    assert scores.mean() > 0.7


@pytest.mark.usefixtures("unrepeated_folds")
def test_python_and_the_command_give_the_same_advice(run_command):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 3)).round(3), columns=["a", "b", "c"])
    frame["y"] = (frame.a * frame.b + rng.normal(0, 0.3, 80)).round(3)
    frame.to_csv("in.csv", index=False)
    expected = json.loads(run_command("advise in.csv --target y --model knn --metric absolute_error --json").out)

    advice = daug_cli.compute_advice(frame.drop(columns="y"), frame.y, "knn", "neg_mean_absolute_error")

    assert advice.to_dict()["best"]["scheme"] == expected["best"]["scheme"]
    assert [advice.gain, advice.gain_low] == pytest.approx([expected["gain"], expected["gain_low"]])
    advice.save("saved")
    assert {path.name for path in Path("saved").iterdir()} == {"advice.json", "advice.png", "advice.pdf"}


def test_custom_scorer_equals_the_built_in_metric():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROW_COUNT, 2))
    y = 100 + 5 * x[:, 0] + rng.normal(size=ROW_COUNT)
    scorer = make_scorer(mean_absolute_error, greater_is_better=False)

    advice = daug_cli.compute_advice(x, y, LinearRegression(), scorer)

    scores = advice.metrics.baseline
    assert scores["score"] == pytest.approx(-scores["absolute_error"], rel=1e-5)
    assert scores["absolute_error"] == pytest.approx(0.8, abs=0.1)
    assert advice.gain_unit == "% of the scorer's loss saved"
    assert advice.verdict != "augment"


@pytest.mark.usefixtures("unrepeated_folds")
def test_gain_unit_of_a_negated_scorer_names_its_loss():
    x = np.random.default_rng(0).normal(size=(30, 2))
    advice = daug_cli.compute_advice(x, x[:, 0] ** 2, LinearRegression(), "neg_max_error", time_limit=1e-9)
    assert advice.gain_unit == "% of max_error saved"
    assert advice.metrics.baseline["neg_max_error"] < 0


@pytest.mark.parametrize(("positive", "expected_recall"), [(None, 0), (1, 1), (2, 0)])
def test_named_scorer_scores_the_positive_class(positive, expected_recall):
    x = np.random.default_rng(0).normal(size=(60, 2))
    y = 1 + (np.arange(60) % 4 == 0)
    advice = daug_cli.compute_advice(x, y, DummyClassifier(), "recall", positive=positive, time_limit=1e-9)
    assert advice.metrics.baseline["recall"] == expected_recall


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"scoring": f1_score}, "make_scorer"),
        ({"scoring": make_scorer(f1_score)}, "pos_label"),
        ({"scoring": make_scorer(f1_score, pos_label="well"), "positive": "<ill>"}, "omit positive"),
    ],
)
def test_unsuitable_scorer_is_refused(table, arguments, expected_message):
    with pytest.raises(DaugError, match=expected_message):
        daug_cli.compute_advice(table[["a"]], table.label, **arguments)


class IndexClassifier(GaussianNB):
    """Like XGBoost, it takes only the labels 0 to k - 1."""

    __module__ = "xgboost.sklearn"

    def fit(self, X, y):
        assert np.unique(y).tolist() == list(range(len(np.unique(y))))
        return super().fit(X, y)


def test_xgboost_gets_class_indices_even_if_a_fold_lacks_a_class():
    y = np.array(["a", *["c", "b"] * 30])
    x = np.random.default_rng(0).normal(size=(61, 2)) + (y == "c")[:, None]
    advice = daug_cli.compute_advice(x, y, IndexClassifier(), "accuracy", time_limit=1e-9)
    expected = daug_cli.compute_advice(x, y, GaussianNB(), "accuracy", time_limit=1e-9)
    pd.testing.assert_frame_equal(advice.metrics, expected.metrics)


@pytest.mark.parametrize(
    ("column", "arguments", "expected_kind"),
    [
        ("patient_id", {}, "group"),
        ("site", {"groups": "site"}, "group"),
        ("site", {"groups": np.arange(100) // 5}, "group"),
        ("site", {"time": "site"}, "time"),
        ("patient_id", {"split": "random"}, "random"),
    ],
)
def test_split_follows_the_arguments_or_the_columns(column, arguments, expected_kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=100), column: np.arange(100) // 4})
    advice = daug_cli.compute_advice(X, X.a + rng.normal(size=100), time_limit=1e-9, **arguments)
    assert advice.to_dict()["split"]["kind"] == expected_kind


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"estimator": LogisticRegression()}, "must itself encode"),
        ({"estimator": LogisticRegression}, "give an instance"),
        ({"estimator": "tree"}, "there is no model"),
        ({"estimator": LinearSVC(), "scoring": "brier"}, "predict_proba"),
        ({"scoring": "auc"}, "scoring='auc' is unknown"),
        ({"scoring": "squared_error"}, "give numbers"),
        ({"positive": "sick"}, "is not a class"),
        ({"groups": "absent"}, "is not a column"),
        ({"groups": [1, 2]}, "match them"),
        ({"time_limit": 0}, "positive number"),
    ],
)
def test_invalid_argument_is_refused(table, arguments, expected_message):
    with pytest.raises(DaugError, match=expected_message):
        daug_cli.compute_advice(table.drop(columns="label"), table.label, **arguments)


def test_augment_dataset_keeps_columns_and_dtypes(table):
    table = table[["a", "label", "b", "count", "colour", "town"]]

    result = daug_cli.augment_dataset(table, target="label", row_count=50)

    pd.testing.assert_frame_equal(result.iloc[:ROW_COUNT, :-2], table.reset_index(drop=True))
    assert result.synthetic.tolist() == [0] * ROW_COUNT + [1] * 50
    first_parents = result.parents[ROW_COUNT:].str.split("|").str[0].astype(int)
    assert result.label[ROW_COUNT:].tolist() == table.label.iloc[first_parents].tolist()
    assert daug_cli.augment_dataset(table, "label", balance=True).label.value_counts().nunique() == 1
    with pytest.raises(DaugError, match="already has"):
        daug_cli.augment_dataset(result, "label", 5)
