"""Inferring column types, and parsing numbers and dates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from daug_cli.core.errors import DaugError
from tests.data.tabular.examples import SALES, SALES_CSV, read_csv_text

SECONDS_PER_DAY = 86_400


def test_inferred_types_and_values_match_source():
    table = read_csv_text(SALES_CSV)
    samples = table.samples
    assert [column.type for column in table.columns] == ["id", "number", "integer", "category", "date", "category"]
    assert_array_equal(samples.x[:, :2], SALES[["size", "rooms"]])
    assert_array_equal(np.diff(samples.x[:, -1]), 5 * SECONDS_PER_DAY)
    assert [samples.classes[label] for label in samples.y] == list(SALES["label"])


@pytest.mark.parametrize("date_format", ["%d %b %Y", "%B %d, %Y"])
@pytest.mark.parametrize("step_days", [1, 7])
def test_month_names_around_may_are_parsed(date_format, step_days):
    dates = pd.Timestamp("2024-05-16") + pd.to_timedelta(step_days * np.arange(-15, 15), "D")
    table = read_csv_text(SALES[:30].assign(sold=dates).to_csv(index=False, date_format=date_format))
    assert_array_equal(np.diff(table.samples.x[:, -1]), step_days * SECONDS_PER_DAY)


def test_types_option_overrides_inference():
    table = read_csv_text(SALES_CSV, types={"id": "integer", "SIZE": "id"})
    assert table.samples.x[0, 0] == 100
    assert table.columns[1].type == "id"


def test_decimal_option_resolves_ambiguous_mark():
    assert read_csv_text("a;y\n1,234;p\n5,678;q\n", "y", decimal=",").samples.x[0, 0] == 1.234


def test_date_format_option_resolves_ambiguous_order():
    seconds = read_csv_text("a,y\n01/02/2024,p\n02/02/2024,q\n", "y", date_format="%d/%m/%Y").samples.x[:, 0]
    assert seconds[1] - seconds[0] == SECONDS_PER_DAY


def test_missing_option_matches_zero_decimals():
    assert np.isnan(read_csv_text("a,y\n-999.0,p\n1.5,q\n", "y", missing=["-999"]).samples.x[0, 0])


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("1,2x,3,Old Town,2024-01-01,no", "'2x' in column 'size', line 42, is not a number"),
        ("1,inf,3,Old Town,2024-01-01,no", "'inf' in column 'size'"),
        ("1,2,3,Old Town,soon,no", "'soon' in column 'sold', line 42, is not a date"),
    ],
)
def test_invalid_cell_error_names_cell(row, expected_message):
    with pytest.raises(DaugError, match=expected_message):
        read_csv_text(f"{SALES_CSV}{row}\n")


def test_multi_line_first_cell_error_names_cell():
    with pytest.raises(DaugError, match="in column 'a', line 2, is not a number"):
        read_csv_text('a,label\n"see\nnote",p\n2,q\n', types={"a": "number"})


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("a;label\n1,234;p\n5,678;q\n", "decimal or a thousands mark"),
        ("a,label\n01/02/2024,p\n02/02/2024,q\n", "the day or the month first"),
    ],
)
def test_ambiguous_notation_is_refused(text, expected_message):
    with pytest.raises(DaugError, match=expected_message):
        read_csv_text(text)
