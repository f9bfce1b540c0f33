"""Grouping the spellings of a categorical column into levels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.options import LetterCase

BOOLEAN_PAIRS = {"yes", "no"}, {"y", "n"}, {"true", "false"}, {"t", "f"}
GENOTYPE_REGEX = re.compile(r"(?:([a-z])[/|]?\1\s?)+")  # in lower case: aa, a/a, aabb
MAX_SYMBOL_LETTER_COUNT = 2  # letter case can distinguish symbols this short, such as CO and Co


def normalise_spacing(spelling: str) -> str:
    """Return `spelling` in Unicode form NFKC with single spaces, or "" if it is a question mark."""
    normalised = " ".join(unicodedata.normalize("NFKC", spelling).split())
    return "" if normalised in ("?", "'?'") else normalised


def is_boolean_pair(spellings: Iterable[str]) -> bool:
    """Return whether `spellings` are two words, apart from letter case, that belong to one of `BOOLEAN_PAIRS`."""
    words = {spelling.casefold() for spelling in spellings}
    unquoted_words = {word.strip("'") for word in words}
    return len(words) == 2 and any(unquoted_words <= pair for pair in BOOLEAN_PAIRS)


def _are_case_variants_equivalent(variants: list[str], is_boolean: bool) -> bool | None:
    """Return whether spellings that differ only in letter case are one level, or None if that is ambiguous."""
    word = variants[0].casefold()
    if is_boolean or word in ("no", "ok"):
        return True
    if len(word) == 1 or GENOTYPE_REGEX.fullmatch(word):
        return False
    conventional_forms = {word, word.upper(), word.title(), word.capitalize()}
    if sum(map(str.isalpha, word)) > MAX_SYMBOL_LETTER_COUNT and conventional_forms.issuperset(variants):
        return True
    return None


def _remove_redundant_full_stops(spellings: list[str]) -> list[str]:
    """Return `spellings`, with "cat." replaced by "cat" if both occur."""
    non_empty_spellings = set(spellings) - {""}
    return [
        spelling[:-1] if spelling.endswith(".") and spelling[:-1] in non_empty_spellings else spelling
        for spelling in spellings
    ]


def compute_level_keys(spellings: Iterable[str], case: LetterCase | None, target_name: str | None) -> list[str]:
    """Return a key for each spelling, equal for spellings of one level.

    Where letter case is ambiguous, an input's spellings stay distinct, and a target, identified by `target_name`, is an
    error.
    """
    normalised_spellings = _remove_redundant_full_stops(list(map(normalise_spacing, spellings)))
    variants_by_word = defaultdict(list)
    for spelling in dict.fromkeys(normalised_spellings):
        variants_by_word[spelling.casefold()].append(spelling)
    words = [word for word in variants_by_word if word]
    is_boolean = is_boolean_pair(words)

    keys_by_spelling = {}
    for word, variants in variants_by_word.items():
        is_merged: bool | None
        if len(variants) == 1:
            is_merged = True
        elif case is not None:
            is_merged = case == "insensitive"
        else:
            is_merged = len(words) > 1 and _are_case_variants_equivalent(variants, is_boolean)
        if is_merged is None and target_name is not None:
            raise DaugError(
                f"{variants[0]!r} and {variants[1]!r} in the target {target_name!r} could be one class or two; "
                "say which with --case insensitive or --case sensitive"
            )
        for variant in variants:
            keys_by_spelling[variant] = word if is_merged else variant
    return [keys_by_spelling[spelling] for spelling in normalised_spellings]
