"""The code of `make advice-study`, on one small data set."""

import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine

from daug_cli.advise.models import MODELS
from daug_cli.advise.selection import search_candidates
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import Scoring
from experiments.advice_study import augmenters, datasets, tables
from experiments.advice_study.cases import Case, measure_case, score_advice


@pytest.fixture(autouse=True)
def only_wine(monkeypatch):
    samples = Samples(*load_wine(return_X_y=True), "table", tuple("abc"))
    monkeypatch.setattr(datasets, "load_datasets", lambda: {"sklearn_wine": samples})


@pytest.mark.usefixtures("unrepeated_folds")
def test_case_is_scored_on_unseen_rows():
    case = Case("sklearn_wine", 50, "ridge", 0)
    shuffled_case = Case("sklearn_wine", 50, "ridge", 0, has_shuffled_targets=True)
    train, test = case.load_samples()

    results = pd.DataFrame(
        [score_advice(case, measure_case(case)), score_advice(shuffled_case, measure_case(shuffled_case))]
    )

    assert len(train) == 50
    assert len(test) == 128
    assert cdist(train.x, test.x).min() > 0
    assert results.real[0] == search_candidates(Scoring(train), MODELS["ridge"]).compute_test_gain(test)
    assert results.real[0] <= results.hindsight[0]
    assert set(tables.build_reliability_table(results).cells["“augment” on noise"]) == {"0 of 1"}
    assert set(tables.build_value_table(results).cells["Gain, all"]) == {f"{results.advice[0]:+.2f}"}


def test_augmenter_table_has_a_row_for_each_scheme(monkeypatch):
    monkeypatch.setattr(augmenters, "SCHEMES_BY_STRATEGY", {"proportional": ("pnl", "smote")})
    table = tables.build_augmenter_table(augmenters.score_augmenters("sklearn_wine", 0))
    assert list(table.cells["Scheme"]) == ["pnl", "smote"]
