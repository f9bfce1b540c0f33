"""The state that the dependency searches share."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from daug_cli.data.schema import MAX_LEVEL_COUNT
from daug_cli.rules.base import Rule
from daug_cli.rules.training_cells import TrainingCells
from daug_cli.rules.values import PinnedValues

MAX_DISCRETE_VALUE_COUNT = 12  # a number with more values is not treated as a category
SCREENING_ROW_COUNT = 64  # most candidates fail on a few rows, which avoids checking all of them


class DependencySearchState:
    """The searched table, and the pairs of its columns that some rule links already.

    Each pair of columns gets at most one rule, and none if one of `known_rules` includes both. `values`,
    (rows, columns), are the table's cells with NaN for a missing category too. `is_evidence`, (rows,), masks the
    table's independent rows.
    """

    def __init__(self, table: TrainingCells, value_rules: Sequence[Rule], known_rules: Sequence[Rule]) -> None:
        self.table = table
        self.is_evidence = np.isin(np.arange(len(table.values)), table.independent_rows)

        pinning_rules = [rule for rule in value_rules if isinstance(rule, PinnedValues)]
        self.mass_rules = {rule.column: rule for rule in pinning_rules if rule.kind == "mass"}
        self.missing_rules = {rule.column: rule for rule in pinning_rules if rule.kind == "missing"}
        self.nominal_code_columns = {rule.column for rule in pinning_rules if rule.kind == "codes"}

        self.values = table.values.copy()
        for column, rule in self.missing_rules.items():
            is_missing = rule.match_values(self.values[:, column])
            self.values[is_missing, column] = np.nan

        self._linked_pairs: set[frozenset[int]] = set()
        for known_rule in known_rules:
            self.link_columns(known_rule.columns)

    def link_columns(self, columns: Sequence[int]) -> None:
        """Record that no pair of `columns` needs another rule."""
        self._linked_pairs.update(map(frozenset, combinations(columns, 2)))

    def is_linked(self, first_column: int, second_column: int) -> bool:
        """Return whether the two columns are the same one, or need no other rule."""
        return first_column == second_column or frozenset((first_column, second_column)) in self._linked_pairs

    def is_discrete(self, column: int) -> bool:
        """Return whether `column` has few enough distinct values to treat each one as a level."""
        is_nominal = self.table.schema.is_category[column] or column in self.nominal_code_columns
        max_value_count = MAX_LEVEL_COUNT if is_nominal else MAX_DISCRETE_VALUE_COUNT
        return bool(self.table.distinct_counts[column] <= max_value_count)
