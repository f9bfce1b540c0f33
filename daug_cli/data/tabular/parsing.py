"""Parsers for missing values, numbers and dates in localised formats.

`cells` is always a pandas Series of stripped text, of shape (rows,).
"""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from daug_cli.data.schema import convert_to_seconds

STRING_DTYPE = "string[pyarrow]"
MISSING_TOKENS = "", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "#n/a", "<na>"
MAX_TRAILING_ZERO_COUNT = 18

DECIMAL_MARKS = ".", ","
AFFIX_PATTERN = "[$€£¥₹%'\\s\u00a0\u202f]*"  # units, single quotes and spaces around a number
THOUSANDS_MARKS = "' ’\u00a0\u202f"  # in addition to the point or comma that is not the decimal mark

ISO_FORMAT = "ISO8601"
# pandas infers neither of these two sets of formats.
SHORT_YEAR_FORMATS = "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d/%m/%y %H:%M", "%m/%d/%y %H:%M"
MONTH_FORMATS = "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%Y %b", "%Y-%b", "%m/%Y", "%m-%Y", "%YM%m"
YEAR_PATTERN = r"(?:1[89]\d\d|20\d\d|9999)"
MONTH_PATTERN = "(?:0[1-9]|1[0-2])"
DAY_PATTERN = r"[0-3]\d"
COMPACT_DATE_PATTERNS = {
    "%Y%m%d": YEAR_PATTERN + MONTH_PATTERN + DAY_PATTERN,
    "%Y%m%d%H%M": YEAR_PATTERN + MONTH_PATTERN + DAY_PATTERN + r"\d{4}",
    "%Y%m%d%H%M%S": YEAR_PATTERN + MONTH_PATTERN + DAY_PATTERN + r"\d{6}",
    "%Y%m": YEAR_PATTERN + MONTH_PATTERN,
    "%d%m%Y": DAY_PATTERN + MONTH_PATTERN + YEAR_PATTERN,
    "%m%d%Y": MONTH_PATTERN + DAY_PATTERN + YEAR_PATTERN,
}
MIN_COMPACT_DATE_COUNT = 5
MIN_DATE_FRACTION = 0.5  # a format must parse more than this fraction of the cells
PERIOD_PATTERNS = r"(?P<year>\d{4})\W?[qwh](?P<period>\d\d?)", r"[qwh](?P<period>\d\d?)\W?(?P<year>\d{4})"


def is_missing(cells: pd.Series, extra_tokens: Sequence[object] = ()) -> np.ndarray:
    """Return a mask, (rows,), of the cells that are one of `MISSING_TOKENS` or `extra_tokens`, in any letter case.

    An extra token also matches with zero decimals: -999 matches -999.0.
    """
    tokens = [str(token).lower() for token in extra_tokens]
    zero_counts = range(1, MAX_TRAILING_ZERO_COUNT + 1)
    padded_tokens = [token + mark + "0" * count for token, mark, count in product(tokens, DECIMAL_MARKS, zero_counts)]
    return cells.str.strip("'").str.lower().isin([*MISSING_TOKENS, *tokens, *padded_tokens]).to_numpy(bool)


def _build_number_pattern(decimal_mark: str) -> str:
    """Return a regular expression for numbers such as 1,234.5, -$5, 1e-3, and the accounting negatives 5- and (5)."""
    thousands_marks = ("," if decimal_mark == "." else ".") + THOUSANDS_MARKS
    integer = rf"[1-9]\d{{0,2}}(?:[{thousands_marks}]\d{{3}})+|\d+"
    unsigned = rf"(?:(?:{integer})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:[eE][-+]?\d+)?"
    with_leading_sign = f"[-+−]?{AFFIX_PATTERN}{unsigned}"
    with_trailing_minus = f"{unsigned}-"
    in_parentheses = rf"\({AFFIX_PATTERN}{unsigned}{AFFIX_PATTERN}\)"
    return f"{AFFIX_PATTERN}(?:{with_leading_sign}|{with_trailing_minus}|{in_parentheses}){AFFIX_PATTERN}"


NUMBER_PATTERNS = {decimal_mark: _build_number_pattern(decimal_mark) for decimal_mark in DECIMAL_MARKS}
NUMBER_REGEX = re.compile("|".join(NUMBER_PATTERNS.values()))


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal mark."""
    return bool(NUMBER_REGEX.fullmatch(cell))


def match_numbers(cells: pd.Series, decimal_mark: str) -> np.ndarray:
    """Return a mask, (rows,), of the cells that are numbers with `decimal_mark`."""
    pattern = NUMBER_PATTERNS[decimal_mark]
    strings = pa.array(cells, pa.large_string())
    # On printable ASCII, Arrow's engine agrees with Python's, which pandas selects and which is five times slower.
    if pc.all(pc.ascii_is_printable(strings)).as_py():
        return pc.match_substring_regex(strings, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)
    return cells.str.fullmatch(pattern).to_numpy(bool)


def _cast_to_floats(cells: pd.Series) -> np.ndarray:
    return pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)


def parse_numbers(cells: pd.Series, decimal_mark: str) -> np.ndarray:
    """Return the values of `cells`, (rows,), with NaN where a cell is not a number."""
    if decimal_mark == ".":
        with suppress(ValueError):  # unformatted numbers need no regular expression, which is far slower
            values = _cast_to_floats(cells)
            if np.isfinite(values).all():
                return values
    cells = cells.where(match_numbers(cells, decimal_mark))
    formatting_pattern = f"[^-+{decimal_mark}0-9eE]"
    if cells.str.contains(f"{formatting_pattern}|-$").any():
        cells = cells.str.replace("[−(]", "-", regex=True)
        cells = cells.str.replace(formatting_pattern, "", regex=True)
        cells = cells.str.replace("(.*)-$", r"-\1", regex=True)
    return _cast_to_floats(cells.str.replace(",", "."))


def extract_affixes(cell: str) -> tuple[str, str]:
    """Return the prefix and the suffix of a number, such as a currency sign."""
    match = re.fullmatch(f"({AFFIX_PATTERN}).*?({AFFIX_PATTERN})", cell, re.DOTALL)
    assert match
    return match[1], match[2]


def count_written_decimals(cells: pd.Series, decimal_mark: str) -> int:
    """Return the least number of digits after the decimal mark in any of `cells`, trailing zeros included."""
    matches = pc.extract_regex(pa.array(cells), f"[{decimal_mark}](?P<digits>[0-9]*)")
    digit_counts = pc.utf8_length(pc.struct_field(matches, "digits"))
    return pc.min(digit_counts.fill_null(0)).as_py()  # a cell without the mark has no match


def count_date_characters(date_format: str) -> int:
    """Return the length of a date in the fixed-width `date_format`."""
    return len(datetime(2000, 1, 1).strftime(date_format))


def parse_seconds(cells: pd.Series, date_format: str) -> np.ndarray:
    """Return the seconds since 1970, (rows,), with NaN where a cell does not match `date_format`."""
    if re.fullmatch(r"%[dm]%[dm]%[yY]", date_format):  # stored as a number, such a date loses its leading zero
        cells = cells.str.zfill(count_date_characters(date_format))
    dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
    return convert_to_seconds(dates.dt.tz_localize(None).to_numpy())


def match_dates(cells: pd.Series, date_format: str) -> np.ndarray:
    """Return a mask, (rows,), of the cells that are dates in `date_format`."""
    return np.isfinite(parse_seconds(cells, date_format))


def parse_periods(cells: pd.Series) -> np.ndarray | None:
    """Return sort keys, (rows,), for periods such as 1990Q1, Q1 1990 or 2024-W05, or None if a cell is not one."""
    if not re.search(r"(?i)[qwh]\d", cells.iloc[0]):
        return None
    for pattern in PERIOD_PATTERNS:
        fields = cells.str.extract(f"(?i)^{pattern}$").astype(float)
        if fields.notna().all(axis=None):
            return (100 * fields["year"] + fields["period"]).to_numpy()
    return None


def find_compact_date_formats(cells: pd.Series) -> list[str]:
    """Return the formats in which every cell, such as 20240131, is a date. Other integers rarely all match one."""
    distinct_cells = pd.Series(cells.unique())
    if len(distinct_cells) < MIN_COMPACT_DATE_COUNT or not distinct_cells.str.isdigit().all():
        return []
    date_formats = [
        date_format
        for date_format, pattern in COMPACT_DATE_PATTERNS.items()
        if distinct_cells.str.fullmatch(pattern).all() and match_dates(distinct_cells, date_format).all()
    ]
    if date_formats and date_formats[0].startswith("%Y"):  # a year-first format takes precedence
        return date_formats[:1]
    return date_formats


def _is_plausible_date_format(date_format: str) -> bool:
    has_year = "%y" in date_format.lower()
    has_month = re.search("%[mbB]", date_format) is not None
    has_unconventional_order = re.match(r"%Y\W?%d|%m\.", date_format) is not None
    return has_year and has_month and not has_unconventional_order


def _list_candidate_date_formats(cells: pd.Series) -> list[str]:
    """Return the formats that pandas infers from the middle cell, and the common formats that it never infers."""
    bounded_dates = cells[~cells.str.contains("9999|0001")]  # pandas infers no format from an open-ended date
    example = cells.iloc[0] if bounded_dates.empty else bounded_dates.iloc[len(bounded_dates) // 2]
    if not re.search(r"\d{4}|\d\W\w+\W\d\d\b|^\w{3}-\d\d$", example):
        return []
    with warnings.catch_warnings(action="ignore"):
        inferred_formats = [guess_datetime_format(example, dayfirst) or "" for dayfirst in (True, False)]
    if not cells.str.contains("may", case=False).all():  # May does not show whether month names are abbreviated
        inferred_formats += [date_format.replace("%B", "%b") for date_format in inferred_formats]
    distinct_formats = dict.fromkeys([*inferred_formats, *SHORT_YEAR_FORMATS, *MONTH_FORMATS])
    return list(filter(_is_plausible_date_format, distinct_formats))


def find_date_formats(cells: pd.Series) -> list[str]:
    """Return the formats that match the most cells, if those are over half.

    Two formats mean that the order of day and month is ambiguous.
    """
    match_fractions = {
        date_format: match_dates(cells, date_format).mean() for date_format in _list_candidate_date_formats(cells)
    }
    if any(date_format.startswith("%Y-%m-%d") and fraction < 1 for date_format, fraction in match_fractions.items()):
        return [ISO_FORMAT]  # which accepts dates both with and without a time
    max_fraction = max(match_fractions.values(), default=0)
    if max_fraction <= MIN_DATE_FRACTION:
        return []
    return [date_format for date_format, fraction in match_fractions.items() if fraction == max_fraction]
