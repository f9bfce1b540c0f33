"""Rules about the values of one column: missing cells, point masses and codes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from daug_cli.data.schema import CategoryField, DateField, Field, NumberField
from daug_cli.rules.base import Rule
from daug_cli.rules.point_masses import find_point_masses
from daug_cli.rules.significance import is_significant
from daug_cli.rules.training_cells import TrainingCells

CODE_NAME_PATTERN = re.compile(r"(?i:(^|[\W_])(zip|zipcode|postcode|postal|code)([\W_]|$))|[a-z]Code$")
MAX_PRINTED_VALUE_COUNT = 6
MIN_CODE_EVIDENCE_PER_ROW = 0.1  # in nats; consecutive integers reach about 0.04 through the gaps left by sampling
MAX_GAP_STEP_COUNT = 1e3  # a wider gap between two values is no stronger evidence of codes
MIN_SCALE_VALUE_COUNT = 5
MAX_NOMINAL_VALUE_COUNT = 12  # with more values, only integers that are mostly repeated are nominal codes
MAX_SINGLETON_SHARE = 0.15  # of the distinct values of a column of nominal codes
SINGLE_STEP_RATIO = 1.5  # a gap of less than this many steps is one step
UNROUNDED_RELATIVE_STEP = 1e-9  # the precision assumed for an unrounded column, as a fraction of its range
MAX_MONTH_DAY_COUNT = 31


@dataclass(frozen=True, eq=False, kw_only=True)
class ValueRule(Rule):
    """A rule about a set of `values`, (values,), of a single column."""

    values: np.ndarray

    @property
    def column(self) -> int:
        """The index of the column."""
        return self.columns[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class PinnedValues(ValueRule):
    """A new cell equals its anchor's cell where that is one of `values`. NaN among them matches a missing cell."""

    sentinels: tuple[float, ...] = ()  # those of `values` that are outliers, and not measurements

    def match_values(self, values: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the `values`, (rows,), that this rule pins."""
        pins_missing_cells = np.isnan(self.values).any()
        return np.isin(values, self.values) | (np.isnan(values) & pins_missing_cells)

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), that is false where a row of `cells`, (rows, columns), changes a pinned value."""
        values = cells[:, self.column]
        anchor_values = anchor_cells[:, self.column]
        is_equal = (values == anchor_values) | (np.isnan(values) & np.isnan(anchor_values))
        return is_equal | ~self.match_values(anchor_values)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaleValues(ValueRule):
    """A new cell is the nearest of the sorted `values`, which form an ordinal scale."""

    def find_nearest(self, values: np.ndarray) -> np.ndarray:
        """Return the nearest value of the scale, (rows,), to each of `values`, (rows,)."""
        midpoints = (self.values[1:] + self.values[:-1]) / 2
        return self.values[np.searchsorted(midpoints, values)]

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows of `cells`, (rows, columns), whose value is on the scale or missing."""
        values = cells[:, self.column]
        return np.isin(values, self.values) | np.isnan(values)


def _format_values(field: Field, values: np.ndarray) -> str:
    if len(values) > MAX_PRINTED_VALUE_COUNT:
        return f"one of {len(values):,} seen values"
    return " or ".join(map(field.format_value, values))


def _format_share(is_selected: np.ndarray) -> str:
    return f"{is_selected.sum():,} of {len(is_selected):,} rows"


def _compute_step(field: NumberField | DateField, distinct_values: np.ndarray) -> float:
    """Return the positive distance between adjacent valid values of a column."""
    step = field.step or UNROUNDED_RELATIVE_STEP * np.ptp(distinct_values)
    if isinstance(field, DateField) and field.is_monthly:
        return step * MAX_MONTH_DAY_COUNT
    return step


def _has_code_name(field: NumberField | DateField) -> bool:
    """Return whether `field` is an integer column with a name such as `zip` or `code`."""
    return isinstance(field, NumberField) and field.decimals == 0 and bool(CODE_NAME_PATTERN.search(field.name))


def _has_code_gaps(distinct_values: np.ndarray, counts: np.ndarray, step: float, column_count: int) -> bool:
    """Return whether repeated values have gaps between them that a smooth distribution would have filled."""
    non_modal_row_count = counts.sum() - counts.max()
    singleton_count = (counts == 1).sum()
    if 2 * singleton_count > non_modal_row_count:  # most rows have a unique value
        return False
    gap_step_counts = np.diff(distinct_values) / step
    lower_counts = counts[:-1]
    upper_counts = counts[1:]
    repeat_counts = np.minimum(upper_counts, lower_counts) - 1
    evidence = float(repeat_counts @ np.log(gap_step_counts.clip(1, MAX_GAP_STEP_COUNT)))
    return evidence > MIN_CODE_EVIDENCE_PER_ROW * non_modal_row_count and is_significant(-evidence / 2, column_count)


def _is_ordinal_scale(codes: np.ndarray, counts: np.ndarray, step: float, is_input: bool) -> bool:
    """Return whether the sorted `codes`, whose independent rows number `counts`, are ordinal and not nominal."""
    if len(codes) < MIN_SCALE_VALUE_COUNT:
        return False
    if not is_input:
        return True
    gaps = np.diff(codes)
    is_evenly_spaced = np.median(gaps) < SINGLE_STEP_RATIO * gaps.min()
    if is_evenly_spaced:
        return True
    has_repeated_integers = step == 1 and (counts == 1).mean() < MAX_SINGLETON_SHARE
    return len(codes) > MAX_NOMINAL_VALUE_COUNT and not has_repeated_integers


def _infer_numeric_rules(table: TrainingCells, column: int, field: NumberField | DateField) -> Iterator[ValueRule]:
    """Yield the rules of kind `codes` and `mass` of one column."""
    values = table.values[:, column]
    evidence = values[table.independent_rows]
    distinct_values, counts = np.unique(evidence[np.isfinite(evidence)], return_counts=True)
    if len(distinct_values) < 2:
        return
    step = _compute_step(field, distinct_values)
    column_count = len(table.schema.fields)

    has_code_name = _has_code_name(field)
    if has_code_name or _has_code_gaps(distinct_values, counts, step, column_count):
        codes = np.unique(values[np.isfinite(values)])
        description = f"{field.name} is {_format_values(field, codes)}"
        if has_code_name or not _is_ordinal_scale(codes, counts, step, table.is_input(column)):
            yield PinnedValues(kind="codes", columns=(column,), description=description, values=codes)
            return
        yield ScaleValues(kind="codes", columns=(column,), description=description, values=codes)
        step = max(step, float(np.median(np.diff(codes))))

    is_flag = len(distinct_values) == 2 and np.ptp(distinct_values) < SINGLE_STEP_RATIO * step
    if is_flag:
        return
    masses, sentinels = find_point_masses(field, distinct_values, counts, step, column_count)
    if len(masses):
        description = f"{field.name} is {_format_values(field, masses)} in {_format_share(np.isin(values, masses))}"
        yield PinnedValues(kind="mass", columns=(column,), description=description, values=masses, sentinels=sentinels)


def infer_value_rules(table: TrainingCells) -> Iterator[ValueRule]:
    """Yield the rules of kind `missing`, `mass` and `codes`."""
    for column, field in enumerate(table.schema.fields):
        values = table.values[:, column]
        if isinstance(field, CategoryField):
            missing_value = np.nan if field.missing_code is None else field.missing_code
            is_missing = values == missing_value
        else:
            yield from _infer_numeric_rules(table, column, field)
            missing_value = np.nan
            is_missing = np.isnan(values)
        if is_missing.any():
            yield PinnedValues(
                kind="missing",
                columns=(column,),
                description=f"{field.name} is missing in {_format_share(is_missing)}",
                values=np.array([missing_value], float),
            )
