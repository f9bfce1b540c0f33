"""The parsers that use Arrow's regular expressions."""

import re

import pandas as pd
import pytest

from daug_cli.data.tabular import parsing

ASCII_CELLS = [
    "1",
    "-1.5",
    "1,5",
    "1,234.5",
    "1.234,5",
    "$ 5",
    "5 %",
    "(5)",
    "5-",
    "1e-3",
    "",
    ".",
    "1.2.3",
    "5a",
    "a5",
]


@pytest.mark.parametrize("decimal_mark", parsing.DECIMAL_MARKS)
@pytest.mark.parametrize("cells", [ASCII_CELLS, ["5\u2009%", "5\v%", "−5 €"], []], ids=["ascii", "unicode", "empty"])
def test_number_mask_matches_python_regex(cells, decimal_mark):
    expected = [re.fullmatch(parsing.NUMBER_PATTERNS[decimal_mark], cell) is not None for cell in cells]
    assert parsing.match_numbers(pd.Series(cells, dtype=parsing.STRING_DTYPE), decimal_mark).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "decimal_mark", "expected"),
    [(["1.500", "2.25e3"], ".", 2), (["1.50", "2"], ".", 0), (["1.234,50 €", "0,125"], ",", 2)],
)
def test_written_decimal_count_is_minimum_over_cells(cells, decimal_mark, expected):
    assert parsing.count_written_decimals(pd.Series(cells, dtype=parsing.STRING_DTYPE), decimal_mark) == expected
