"""Splitting delimited text into records, and detecting its separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.parsing import is_number

CANDIDATE_SEPARATORS = "\t", ";", "|", ",", " "  # the first wins a tie
SEPARATORS_BY_NAME = {"tab": "\t", "\\t": "\t", "space": " "}
SAMPLED_RECORD_COUNT = 200
SAMPLED_FIELD_COUNT = 100
CONSISTENCY_TOLERANCE = 0.1
QUOTED_FIELD_PATTERN = '"(?:[^"]|"")*"'


class SeparatorScore(NamedTuple):
    """The evidence for a separator, in descending order of priority."""

    is_rectangular: bool  # never true of a space, which also separates words
    numeric_fraction: float  # of the cells
    consistency: float  # the fraction of records that have the most frequent field count


def parse_records(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Yield each record, with the number of the line on which it ends."""
    if not lines:
        return
    first_line = lines[0].removeprefix("# ")  # NumPy writes its header as a comment
    source: Iterable[str] = chain([first_line], islice(lines, 1, None))
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in source)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    for record in reader:
        yield record, reader.line_num


def split_raw_fields(text: str, separator: str) -> list[str]:
    """Return the fields of one record verbatim, with the quotes and spaces that `csv.reader` would remove."""
    if separator == " ":
        return re.findall(rf"{QUOTED_FIELD_PATTERN}\S*|[^ \t]+", text)
    if '"' not in text:
        return text.split(separator)
    escaped_separator = re.escape(separator)
    unquoted_pattern = f"[^{escaped_separator}]*"
    field_pattern = f" *{QUOTED_FIELD_PATTERN}{unquoted_pattern}|{unquoted_pattern}"
    return re.findall(f"({field_pattern}){escaped_separator}", text + separator)


def quote_field(text: str, separator: str) -> str:
    """Return `text`, quoted if it contains `separator` or a quote."""
    if separator in text or '"' in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _score_separator(lines: Sequence[str], separator: str) -> SeparatorScore | None:
    """Return the score of `separator` on the first records, or None if it does not split them."""
    non_empty_records = (record for record, _ in parse_records(lines, separator) if any(record))
    records = list(islice(non_empty_records, SAMPLED_RECORD_COUNT))
    if not records:
        return None
    field_count, frequency = Counter(map(len, records)).most_common(1)[0]
    if field_count < 2:
        return None
    return SeparatorScore(
        is_rectangular=frequency == len(records) and separator != " ",
        numeric_fraction=fmean([is_number(cell) for record in records for cell in record[:SAMPLED_FIELD_COUNT]]),
        consistency=frequency / len(records),
    )


def _detect_separator(lines: Sequence[str]) -> str:
    """Return the separator with the highest score among those with nearly the highest consistency."""
    scores = {}
    for separator in CANDIDATE_SEPARATORS:
        score = _score_separator(lines, separator)
        if score is not None:
            scores[separator] = score
    if not scores:
        return ","
    min_consistency = max(score.consistency for score in scores.values()) - CONSISTENCY_TOLERANCE
    consistent_separators = [separator for separator, score in scores.items() if score.consistency > min_consistency]
    return max(consistent_separators, key=lambda separator: scores[separator])


def resolve_separator(requested_separator: str | None, lines: Sequence[str]) -> str:
    """Return the character that `requested_separator` names or, without one, the separator detected in `lines`."""
    if not requested_separator:
        return _detect_separator(lines)
    separator = SEPARATORS_BY_NAME.get(requested_separator, requested_separator)
    if len(separator) != 1:
        raise DaugError(f"the separator {separator!r} is not one character; give one, or tab or space")
    return separator
