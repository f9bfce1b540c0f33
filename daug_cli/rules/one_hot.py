"""Groups of flags, which are binary columns, of which at most one is set in each row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daug_cli.data.schema import CategoryField, Field
from daug_cli.rules.base import Rule
from daug_cli.rules.significance import compute_log_binomial, compute_log_inclusion_probability, is_significant
from daug_cli.rules.training_cells import TrainingCells

TRUE_SPELLINGS = frozenset({"true", "yes", "y", "t", "x", "1"})
FALSE_SPELLINGS = frozenset({"false", "no", "n", "f", "", "0"})
FLAG_DISTINCT_COUNTS = 2, 3  # a categorical flag can have a third level, such as the missing one
CANDIDATE_FAMILY_COUNT = 3  # by common prefix, by adjacency and by greedy search
MAX_PRINTED_NAME_COUNT = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class OneHotGroup(Rule):
    """At most one of the flags in `columns` is set or, if `is_exhaustive`, exactly one."""

    set_values: np.ndarray  # the cell value that means "set", for each of `columns`
    is_exhaustive: bool  # False if a row may have no flag set, as when a reference level was dropped

    def _count_set_flags(self, cells: np.ndarray) -> np.ndarray:
        return (cells[:, self.columns] == self.set_values).sum(1)

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the valid rows of `cells`, (rows, columns).

        An anchor with missing flags can have none set even in an exhaustive group, and then so can its new row.
        """
        set_counts = self._count_set_flags(cells)
        if self.is_exhaustive:
            return (set_counts == 1) | (set_counts == self._count_set_flags(anchor_cells))
        return set_counts <= 1


class _CandidateGroup(NamedTuple):
    """A set of pairwise disjoint flags, with the log of the number of sets that it was selected from."""

    flag_indices: list[int]
    log_candidate_count: float


def _find_set_value(field: Field, values: np.ndarray) -> float | None:
    """Return the cell value that means "set" in the column `values`, (rows,), or None if it is not a flag."""
    if not isinstance(field, CategoryField):
        is_binary = ((values == 0) | (values == 1) | np.isnan(values)).all()
        return 1.0 if is_binary else None
    spellings = [str(level).lower() for level in field.levels]
    true_codes = [code for code, spelling in enumerate(spellings) if spelling in TRUE_SPELLINGS]
    is_flag = len(true_codes) == 1 and set(spellings) <= TRUE_SPELLINGS | FALSE_SPELLINGS
    return true_codes[0] if is_flag else None


def _find_flags(table: TrainingCells) -> dict[int, float]:
    """Return the cell value that means "set" for each input column that is a flag."""
    set_values = {}
    for column in table.paired_columns:
        if table.is_input(column) and table.distinct_counts[column] in FLAG_DISTINCT_COUNTS:
            set_value = _find_set_value(table.schema.fields[column], table.values[:, column])
            if set_value is not None:
                set_values[column] = set_value
    return set_values


def _compute_log_disjoint_probability(set_counts: np.ndarray, row_count: int) -> float:
    """Return the log probability that independent flags, set in `set_counts`, (flags,), rows, never share a row."""
    log_probability = 0.0
    unset_count = row_count
    for set_count in set_counts:
        log_probability += compute_log_inclusion_probability(set_count, unset_count, row_count)
        unset_count -= set_count
    return log_probability


def _find_prefix_groups(names: Sequence[str], is_disjoint: np.ndarray) -> Iterator[_CandidateGroup]:
    """Yield the flags whose names share a prefix that ends in a separator, the shortest prefix first."""
    indices_by_prefix = defaultdict(list)
    for index, name in enumerate(names):
        for separator in re.finditer(r"[\W_]", name):
            indices_by_prefix[name[: separator.end()]].append(index)
    for prefix in sorted(indices_by_prefix, key=len):
        indices = indices_by_prefix[prefix]
        pair_count = len(indices) * (len(indices) - 1)
        if is_disjoint[np.ix_(indices, indices)].sum() == pair_count:
            yield _CandidateGroup(indices, np.log(len(indices_by_prefix)))


def _find_adjacent_groups(is_disjoint: np.ndarray) -> Iterator[_CandidateGroup]:
    """Yield the longest run of adjacent, disjoint flags that starts at each flag."""
    flag_count = len(is_disjoint)
    for start in range(flag_count):
        stop = start + 1
        while stop < flag_count and is_disjoint[stop, start:stop].all():
            stop += 1
        yield _CandidateGroup(list(range(start, stop)), np.log(2 * flag_count))


def _find_greedy_groups(is_disjoint: np.ndarray, set_counts: np.ndarray) -> Iterator[_CandidateGroup]:
    """Yield a group for each flag, extended with the most frequently set disjoint flag until none remains."""
    by_frequency = np.argsort(-set_counts, kind="stable")
    for first_index in by_frequency:
        indices = [first_index]
        is_eligible = is_disjoint[first_index].copy()
        while is_eligible.any():
            next_index = by_frequency[is_eligible[by_frequency].argmax()]
            indices.append(next_index)
            is_eligible &= is_disjoint[next_index]
        yield _CandidateGroup(sorted(indices), compute_log_binomial(len(is_disjoint), len(indices)))


def _find_candidate_groups(names: Sequence[str], is_set: np.ndarray) -> Iterator[_CandidateGroup]:
    """Yield the candidates of every family. `is_set`, (rows, flags), is 1 where a flag is set and otherwise 0."""
    overlap_counts = is_set.T @ is_set
    is_disjoint = overlap_counts == 0
    yield from _find_prefix_groups(names, is_disjoint)
    yield from _find_adjacent_groups(is_disjoint)
    yield from _find_greedy_groups(is_disjoint, overlap_counts.diagonal())


def _describe_group(names: Sequence[str], is_exhaustive: bool) -> str:
    printed_names = list(names[:MAX_PRINTED_NAME_COUNT])
    if len(names) > MAX_PRINTED_NAME_COUNT:
        printed_names.append("...")
    quantifier = "exactly" if is_exhaustive else "at most"
    return f"{quantifier} one of {', '.join(printed_names)} is set"


def infer_one_hot_groups(table: TrainingCells) -> Iterator[OneHotGroup]:
    """Yield the rules of kind `one_hot`. Groups that cover every row are preferred, and no flag is in two groups."""
    flags = _find_flags(table)
    if len(flags) < 2:
        return
    names = [table.get_column_name(column) for column in flags]
    columns = np.array(list(flags))
    set_values = np.array(list(flags.values()))
    is_set = (table.values[:, columns] == set_values).astype(np.float32)
    is_missing = np.isnan(table.values[:, columns])
    evidence_counts = is_set[table.independent_rows].sum(0).astype(int)

    groups = []
    for indices, log_candidate_count in _find_candidate_groups(names, is_set):
        log_probability = _compute_log_disjoint_probability(evidence_counts[indices], len(table.independent_rows))
        if len(indices) > 1 and is_significant(log_probability + log_candidate_count, CANDIDATE_FAMILY_COUNT):
            is_covered = is_set[:, indices].any(1) | is_missing[:, indices].any(1)
            groups.append((indices, bool(is_covered.all())))
    groups.sort(key=lambda group: not group[1])  # the exhaustive groups first

    is_grouped = np.zeros(len(columns), bool)
    for indices, is_exhaustive in groups:
        if is_grouped[indices].any():
            continue
        is_grouped[indices] = True
        yield OneHotGroup(
            kind="one_hot",
            columns=tuple(columns[indices].tolist()),
            description=_describe_group([names[index] for index in indices], is_exhaustive),
            set_values=set_values[indices],
            is_exhaustive=is_exhaustive,
        )
