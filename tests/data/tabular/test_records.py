"""Locating the header and the rows among a file's records."""

import numpy as np
import pandas as pd
import pytest

from daug_cli.core.errors import DaugError
from tests.data.tabular.examples import SALES, SALES_CSV, SALES_ROW_COUNT, read_csv_text


@pytest.mark.parametrize(
    ("text", "expected_row_count"),
    [
        pytest.param(SALES.to_csv(index=False, header=False), SALES_ROW_COUNT, id="mixed types"),
        pytest.param(SALES[["town", "label"]].to_csv(index=False, header=False), SALES_ROW_COUNT, id="only text"),
        pytest.param("5.1,,,,,no\n" + "1,2,3,4,5,no\n" * 3, 4, id="sparse first row"),
        pytest.param(pd.DataFrame(np.eye(6)).to_csv(index=False), 6, id="range header"),
    ],
)
def test_table_without_column_names_keeps_every_row(text, expected_row_count):
    assert len(read_csv_text(text, target=-1).samples) == expected_row_count


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        pytest.param("", "no rows", id="empty file"),
        pytest.param("a,label\n", "no rows", id="only a header"),
        pytest.param(SALES_CSV + "1,2\n", "line 42 of table.csv has 2 cells", id="short row"),
        pytest.param("2019,2020,y\n" + "1,2,p\n" * 10, "could be a header or a row", id="ambiguous header"),
    ],
)
def test_invalid_layout_error_names_cause(text, expected_message):
    with pytest.raises(DaugError, match=expected_message):
        read_csv_text(text)
