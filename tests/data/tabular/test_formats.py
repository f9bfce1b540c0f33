"""Every file format and CSV dialect gives the same samples, or an error that names the cause."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from daug_cli.core.errors import DaugError
from tests.data.tabular.examples import (
    SALES,
    SALES_CSV,
    SALES_CSV_VARIANTS,
    SALES_ROW_COUNT,
    read_csv_text,
    read_table,
    write_sales,
)


def assert_sales_samples(samples):
    expected = read_csv_text(SALES_CSV).samples
    assert_array_equal(samples.x, expected.x, strict=True)
    assert_array_equal(samples.y, expected.y, strict=True)


@pytest.mark.parametrize("variant", SALES_CSV_VARIANTS)
def test_csv_variant_gives_same_samples(variant):
    assert_sales_samples(read_csv_text(SALES_CSV_VARIANTS[variant]).samples)


@pytest.mark.parametrize("file_name", ["table.xlsx", "table.parquet"])
def test_binary_format_gives_same_samples(file_name):
    write_sales(Path(file_name))
    assert_sales_samples(read_table(file_name).samples)


def test_cover_sheet_requires_sheet_option():
    with pd.ExcelWriter("table.xlsx") as writer:
        pd.DataFrame({"About": ["Sales", "2024"]}).to_excel(writer, sheet_name="Cover", index=False)
        SALES[["size", "label"]].to_excel(writer, sheet_name="Data", index=False)
    with pytest.raises(DaugError, match="Cover, Data with --sheet"):
        read_table("table.xlsx")
    assert len(read_table("table.xlsx", sheet="Data").samples) == SALES_ROW_COUNT


def test_non_utf8_file_requires_encoding_option():
    Path("legacy.csv").write_text(SALES_CSV, encoding="cp1252")
    with pytest.raises(DaugError, match="--encoding"):
        read_table("legacy.csv")
    assert_sales_samples(read_table("legacy.csv", encoding="cp1252").samples)


def test_empty_parquet_file_is_refused():
    SALES[:0].to_parquet("table.parquet")
    with pytest.raises(DaugError, match="no rows of data"):
        read_table("table.parquet")


def test_unclosed_quote_error_names_lines():
    with pytest.raises(DaugError, match=r"a quote on line 2 of table\.csv extends to line 4"):
        read_csv_text('a,label\n"big,p\n2,q\n12",p\n3,q\n')
