"""Advice on generated rows that depend on each other, with targets that cannot be predicted across groups or time."""

import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from daug_cli.advise.models import MODELS
from daug_cli.advise.search import SearchOptions
from daug_cli.advise.selection import search_candidates
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import UserData, open_data
from daug_cli.evaluation.scoring import Scoring
from experiments.advice_study.datasets import get_task_label

CASE_COUNT_PER_KIND = 150
MODEL_CYCLE = ("knn", "ridge", "knn", "random_features", "forest")
CLASSIFICATION_PERIOD = 3  # one case in this many has classes
TEST_SUBJECT_COUNT = 400
FUTURE_FRACTION = 0.5  # of the length of the past
DECIMAL_COUNT = 3


def _build_feature_frame(x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x.round(DECIMAL_COUNT)).add_prefix("x")


def generate_subjects(rng: np.random.Generator, is_classification: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a training table with several rows for each subject, and a test table with one for each other subject.

    The target depends only on the subject's identity.
    """
    train_subject_count = rng.integers(20, 61)
    visit_counts = np.append(rng.integers(2, 7, train_subject_count), np.ones(TEST_SUBJECT_COUNT, int))
    subject_count = len(visit_counts)
    row_subjects = np.repeat(np.arange(subject_count), visit_counts)
    feature_count = rng.integers(4, 16)
    subject_means = rng.normal(size=(subject_count, feature_count))
    feature_noise_scale = rng.uniform(0.2, 0.7)
    x = subject_means[row_subjects] + feature_noise_scale * rng.normal(size=(len(row_subjects), feature_count))
    subject_targets = rng.normal(size=subject_count)
    target_noise_scale = rng.choice([0, 0.3])
    y = subject_targets[row_subjects] + target_noise_scale * rng.normal(size=len(row_subjects))
    frame = _build_feature_frame(x)
    frame["patient_id"] = [f"P{subject}" for subject in row_subjects]
    frame["y"] = np.where(y > 0, "high", "low") if is_classification else y.round(DECIMAL_COUNT)
    is_train_row = row_subjects < train_subject_count
    return frame[is_train_row], frame[~is_train_row]


def generate_series(rng: np.random.Generator, is_classification: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the past and the future of independent first-order autoregressive series, of which one is the target."""
    past_row_count = rng.integers(100, 301)
    row_count = round(past_row_count * (1 + FUTURE_FRACTION))
    autocorrelation = rng.choice([0.9, 0.95] if is_classification else [0.9, 0.98, 1])
    series_count = rng.integers(4, 10)
    series = lfilter([1], [1, -autocorrelation], rng.normal(size=(row_count, series_count)), axis=0)
    target_noise_scale = rng.choice([0, 1])
    y = series[:, 0] + target_noise_scale * rng.normal(size=row_count)
    frame = _build_feature_frame(series[:, 1:])
    frame["date"] = pd.date_range("2020-01-01", periods=row_count)
    if is_classification:
        frame["y"] = np.where(y > np.median(y[:past_row_count]), "high", "low")
    else:
        frame["y"] = y.round(DECIMAL_COUNT)
    return frame[:past_row_count], frame[past_row_count:]


GENERATORS = {"repeated subjects": generate_subjects, "drifting series": generate_series}


@dataclass(frozen=True)
class DependentCase:
    """One generated pair of tables. The fields determine its seed, and are columns of dependence.csv."""

    kind: str  # a key of `GENERATORS`
    index: int
    part: str = "held out"  # the forward interval was set on the part "development", which has other seeds

    @property
    def model_name(self) -> str:
        """The key of `MODELS` that this case uses."""
        return MODEL_CYCLE[self.index % len(MODEL_CYCLE)]

    def load_data(self) -> UserData:
        """Return the case as `daug advise --test` reads it from files."""
        rng = create_numpy_rng(self.part, self.kind, self.index)
        is_classification = self.index % CLASSIFICATION_PERIOD == 0
        train_frame, test_frame = GENERATORS[self.kind](rng, is_classification)
        with tempfile.TemporaryDirectory() as directory:
            train_path = Path(directory, "train.csv")
            test_path = Path(directory, "test.csv")
            train_frame.to_csv(train_path, index=False)
            test_frame.to_csv(test_path, index=False)
            return open_data(train_path, ReadOptions(target="y"), test_path)


def list_cases() -> list[DependentCase]:
    """Return `CASE_COUNT_PER_KIND` cases for each of `GENERATORS`."""
    return [DependentCase(kind, index) for kind in GENERATORS for index in range(CASE_COUNT_PER_KIND)]


def score_case(case: DependentCase) -> dict[str, object]:
    """Return the row of dependence.csv for `case`: the advice, and the best candidate's gain on the test table."""
    user_data = case.load_data()
    scoring = Scoring(user_data.data.train, user_data.plan_split())
    result = search_candidates(scoring, MODELS[case.model_name], SearchOptions(seed=case.index))
    return {
        **asdict(case),
        "model": case.model_name,
        "task": get_task_label(scoring.samples),
        "split": scoring.plan.kind,
        "verdict": result.advice.verdict,
        "gain": result.advice.gain.mean,
        "gain_low": result.advice.gain.low,
        "gain_high": result.advice.gain.high,
        "real": result.compute_test_gain(user_data.data.test),
    }
