"""The search for implications: one value of a column fixes another column, as no claim fixes the amount at zero."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from daug_cli.data.schema import CategoryField
from daug_cli.rules.dependencies.observed_pairs import MISSING_KEY, ColumnKey, ObservedPairs, build_pair_rule
from daug_cli.rules.dependencies.state import DependencySearchState
from daug_cli.rules.significance import compute_log_inclusion_probability, is_significant
from daug_cli.rules.training_cells import TrainingCells

ORDINARY_KEY = 1e300  # any value that is neither a point mass nor missing
MAX_CONDITION_COUNT = 2000
MIN_ANTECEDENT_ROW_COUNT = 4


class _DiscreteKey(NamedTuple):
    """A key with few values."""

    key: ColumnKey
    is_pinned: bool  # whether a new row always has its anchor's value of the key


class _Condition(NamedTuple):
    """The condition that `key` has `value`."""

    key: ColumnKey
    value: float
    is_pinned: bool


def _merge_ordinary_values(masses: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `values`, (rows,), with `ORDINARY_KEY` for each one that is neither among `masses` nor NaN."""
    return np.where(np.isin(values, masses) | np.isnan(values), values, ORDINARY_KEY)


def _list_discrete_keys(state: DependencySearchState) -> list[_DiscreteKey]:
    """Return a key for each column that is discrete, or has point masses or missing values."""
    keys = []
    for column in state.table.paired_columns:
        if state.table.is_class_label(column):  # a strong predictor of the class is no rule
            continue
        mass_rule = state.mass_rules.get(column)
        if mass_rule is None and state.is_discrete(column):
            keys.append(_DiscreteKey(ColumnKey(column), is_pinned=column in state.nominal_code_columns))
        elif mass_rule is not None or column in state.missing_rules:
            masses = np.zeros(0) if mass_rule is None else mass_rule.values
            keys.append(_DiscreteKey(ColumnKey(column, partial(_merge_ordinary_values, masses)), is_pinned=True))
    return keys


def _build_conditions(table: TrainingCells, keys: list[_DiscreteKey]) -> tuple[list[_Condition], np.ndarray]:
    """Return a condition for each value of each of `keys`, and their indicator matrix, (conditions, rows)."""
    conditions: list[_Condition] = []
    indicators = []
    for key, is_pinned in keys:
        values = key.compute_values(table.values)
        remaining_count = MAX_CONDITION_COUNT - len(conditions)
        for value in np.unique(values)[:remaining_count]:
            conditions.append(_Condition(key, value, is_pinned))
            indicators.append(values == value)
    return conditions, np.array(indicators, np.float32)


def _find_implied_pairs(indicators: np.ndarray) -> list[list[int]]:
    """Return each pair (i, j) such that every row with condition i has condition j. `indicators` has a row for each."""
    overlap_counts = indicators @ indicators.T
    row_counts = overlap_counts.diagonal()[:, None]
    is_implied = (overlap_counts == row_counts) & (row_counts >= MIN_ANTECEDENT_ROW_COUNT)
    return np.argwhere(is_implied).tolist()


def _describe_condition(table: TrainingCells, condition: _Condition) -> str:
    field = table.schema.fields[condition.key.column]
    if condition.value == ORDINARY_KEY:
        return f"{field.name} has an ordinary value"
    is_missing_level = isinstance(field, CategoryField) and condition.value == field.missing_code
    if is_missing_level or condition.value == MISSING_KEY:
        return f"{field.name} is missing"
    return f"{field.name} is {field.format_value(condition.value)}"


def infer_implications(state: DependencySearchState) -> Iterator[ObservedPairs]:
    """Yield the rules of kind `implies`, and link their columns in `state`.

    Two pinned keys need no rule, since a new row copies both from its anchor.
    """
    table = state.table
    keys = _list_discrete_keys(state)
    if len(keys) < 2 or all(key.is_pinned for key in keys):
        return
    conditions, indicators = _build_conditions(table, keys)
    evidence_counts = indicators[:, state.is_evidence].sum(1).tolist()
    evidence_row_count = len(table.independent_rows)

    for antecedent_index, consequent_index in _find_implied_pairs(indicators):
        antecedent = conditions[antecedent_index]
        consequent = conditions[consequent_index]
        columns = (antecedent.key.column, consequent.key.column)
        if (antecedent.is_pinned and consequent.is_pinned) or state.is_linked(*columns):
            continue
        log_probability = compute_log_inclusion_probability(
            evidence_counts[antecedent_index], evidence_counts[consequent_index], evidence_row_count
        )
        if is_significant(log_probability, len(conditions) ** 2):
            state.link_columns(columns)
            description = f"where {_describe_condition(table, antecedent)}, {_describe_condition(table, consequent)}"
            yield build_pair_rule(table, "implies", (antecedent.key, consequent.key), description)
