"""A file's rows as a user's estimator receives them, against `pandas.read_csv`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daug_cli.advise.estimator_data import FileData
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import open_data

ROW_COUNT = 60


def load_table(labels):
    rng = np.random.default_rng(0)
    columns = {
        "size": rng.normal(size=ROW_COUNT).round(2),
        "visits": rng.integers(40, size=ROW_COUNT),
        "smoker": rng.choice([True, False], ROW_COUNT),
        "insured": rng.choice([True, False, None], ROW_COUNT),
        "town": rng.choice(["q", "p", "r", None], ROW_COUNT),
        "label": rng.choice(labels, ROW_COUNT),
    }
    pd.DataFrame(columns).to_csv("in.csv", index=False)
    return open_data(Path("in.csv"), ReadOptions(target="label")).data.train


@pytest.mark.parametrize("labels", [[1, 2], [True, False], ["well", "sick"], [2, 10, 30]])
def test_columns_and_labels_equal_those_of_pandas(labels):
    samples = load_table(labels)
    data = FileData(samples)
    frame = data.take_inputs(np.arange(ROW_COUNT)).assign(label=data.labels[samples.y])
    pd.testing.assert_frame_equal(frame, pd.read_csv("in.csv"))


def test_categories_are_the_same_in_any_rows():
    data = FileData(load_table([0, 1]), has_categories=True)
    assert data.take_inputs(np.array([0])).town.cat.categories.tolist() == ["p", "q", "r"]
