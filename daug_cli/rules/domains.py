"""The valid values of each column on its own: its range, its precision, its scale and its pinned cells."""

from collections.abc import Sequence

import numpy as np

from daug_cli.data.schema import CategoryField
from daug_cli.rules.base import Rule
from daug_cli.rules.training_cells import TrainingCells
from daug_cli.rules.values import PinnedValues, ScaleValues


class ColumnDomains:
    """The constraints that `table` and the single-column `rules` put on each column.

    `is_pinned`, (training rows, columns), masks the cells that a new row copies from its anchor. `minima` and `maxima`,
    (columns,), exclude the pinned cells of numeric columns.
    """

    def __init__(self, table: TrainingCells, rules: Sequence[Rule]) -> None:
        self._table = table
        self._scale_rules = {rule.column: rule for rule in rules if isinstance(rule, ScaleValues)}
        self.is_pinned = np.zeros(table.values.shape, bool)
        for rule in rules:
            if isinstance(rule, PinnedValues):
                self.is_pinned[:, rule.column] |= rule.match_values(table.values[:, rule.column])
        self._has_pinned_cells = self.is_pinned.any()
        free_values = np.where(self.is_pinned & ~table.schema.is_category, np.nan, table.values)
        self.minima = np.nan_to_num(np.fmin.reduce(free_values))
        self.maxima = np.nan_to_num(np.fmax.reduce(free_values))

    def quantize_column(self, values: np.ndarray, column: int) -> np.ndarray:
        """Return `values`, (rows,), rounded to the precision and the scale of the numeric `column`."""
        field = self._table.schema.fields[column]
        assert not isinstance(field, CategoryField)
        values = field.quantize_values(values)
        if column in self._scale_rules:
            return self._scale_rules[column].find_nearest(values)
        return values

    def check_range(self, values: np.ndarray, column: int) -> np.ndarray:
        """Return a mask, (rows,), of the `values`, (rows,), that are within the range of `column`."""
        return (self.minima[column] <= values) & (values <= self.maxima[column])

    def project_cells(self, cells: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Return the nearest valid cells to `cells`, (rows, columns), whose anchors are `anchors`, (rows,)."""
        cells = cells.clip(self.minima, self.maxima)
        self._table.schema.quantize_cells(cells)
        for column, rule in self._scale_rules.items():
            cells[:, column] = rule.find_nearest(cells[:, column])
        cells.clip(self.minima, self.maxima, out=cells)  # rounding a value near 2**53 can exceed a bound
        if self._has_pinned_cells:
            np.copyto(cells, self._table.values[anchors], where=self.is_pinned[anchors])
        return cells
