"""Assembling a table's columns into samples."""

import numpy as np
import pandas as pd
import pytest

from daug_cli.core.errors import DaugError
from tests.data.tabular.examples import SALES_CSV, read_csv_text, read_table

REAL_TABLE_TASKS = {
    "auto_imports": "regression",
    "banknote_authentication": "classification",
    "breast-cancer": "classification",
    "german": "classification",
    "haberman": "classification",
    "new-thyroid": "classification",
    "oil-spill": "classification",
    "phoneme": "classification",
    "wheat-seeds": "classification",
}


def test_notes_report_missing_targets_and_inputs():
    table = read_csv_text("a,b,y\n1,?,p\n2,3.5,\n,4.5,q\n3,NA,None\n", "y")
    assert np.isnan(table.samples.x).sum() == 3
    assert table.samples.classes == ("None", "p", "q")
    assert "not learnt from: 1, the first on line 3" in table.notes[0]
    assert table.notes[1].endswith("mean: 3")


def test_task_option_overrides_inference():
    assert read_csv_text(SALES_CSV, "rooms").samples.classes
    assert not read_csv_text(SALES_CSV, "rooms", task="regression").samples.classes


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        pytest.param(SALES_CSV.replace("label", "lable"), "did you mean 'lable'", id="misspelt target"),
        pytest.param("a,label,label\n1,2,3\n", "2 columns are named", id="duplicate target"),
        pytest.param("a,label,synthetic,parents\n1,p,0,\n2,q,1,0\n", "already holds synthetic rows", id="augmented"),
    ],
)
def test_invalid_header_error_names_cause(text, expected_message):
    with pytest.raises(DaugError, match=expected_message):
        read_csv_text(text)


@pytest.mark.parametrize(("name", "expected_task"), REAL_TABLE_TASKS.items())
def test_real_table_matches_pandas(real_data, name, expected_task):
    path = real_data / "tables" / f"{name}.csv"
    table = read_table(path)
    expected = pd.read_csv(path, header=None, na_values="?")
    assert len(table.samples) == len(expected)
    assert bool(table.samples.classes) == (expected_task == "classification")
    for index in expected.select_dtypes("number"):
        assert table.columns[index].values == pytest.approx(expected[index].to_numpy(), nan_ok=True)
