"""A table's rules, with the conversions between its cells and the arrays on which a scheme operates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from daug_cli.data.dataset import Samples
from daug_cli.data.schema import Schema
from daug_cli.rules.base import Rule
from daug_cli.rules.domains import ColumnDomains
from daug_cli.rules.enforcement import RuleEnforcer
from daug_cli.rules.training_cells import TrainingCells
from daug_cli.rules.values import PinnedValues


def mask_sentinels(cells: np.ndarray, rules: Iterable[Rule]) -> np.ndarray:
    """Return a copy of `cells`, (rows, columns), with NaN for each sentinel that one of `rules` lists."""
    masked_cells = cells.copy()
    for rule in rules:
        if isinstance(rule, PinnedValues) and rule.sentinels:
            is_sentinel = np.isin(cells[:, rule.column], rule.sentinels)
            masked_cells[is_sentinel, rule.column] = np.nan
    return masked_cells


class _Imputation(NamedTuple):
    """The training cells that are missing or sentinels, and the means of the other cells, which replace them."""

    is_imputed: np.ndarray  # (training rows, columns)
    column_means: np.ndarray  # (columns,)


class RuleSet:
    """The `rules` of the training rows in `table`. Anchors and parents are indices into those rows.

    `is_pinned`, (training rows, columns), masks the cells that a new row copies from its anchor.
    """

    def __init__(self, train: Samples, input_schema: Schema, table: TrainingCells, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.table = table
        self.input_schema = input_schema
        self._train = train
        self._target_columns = slice(table.input_column_count, None)
        self._domains = ColumnDomains(table, rules)
        self._enforcer = RuleEnforcer(table, self._domains, rules)
        self.is_pinned = self._domains.is_pinned

    @property
    def constrains_targets(self) -> bool:
        """Whether some rule between columns includes a target, so that new inputs depend on other rows' targets."""
        return any(not self.table.is_input(max(rule.columns)) for rule in self._enforcer.joint_rules)

    @cached_property
    def _imputation(self) -> _Imputation:
        measurements = mask_sentinels(self.table.values, self.rules)
        measurement_counts = np.isfinite(measurements).sum(0)
        column_means = np.nansum(measurements, 0) / measurement_counts.clip(1)
        return _Imputation(np.isnan(measurements), column_means)

    def _impute_cells(self, cells: np.ndarray, anchors: np.ndarray | slice) -> np.ndarray:
        """Return `cells`, (rows, columns), with the column's mean where a row inherits a missing value or sentinel."""
        if not self._imputation.is_imputed.any():
            return cells
        is_inherited = self.is_pinned[anchors] | np.isnan(cells)
        return np.where(self._imputation.is_imputed[anchors] & is_inherited, self._imputation.column_means, cells)

    def _compute_target_states(self) -> np.ndarray | None:
        """Return `Samples.target_states`, (training rows,), or None if no target is pinned."""
        is_pinned = self.is_pinned[:, self._target_columns]
        if not is_pinned.any():
            return None
        pinned_targets = np.where(is_pinned, self.table.values[:, self._target_columns], np.inf)
        return np.unique(pinned_targets, axis=0, return_inverse=True)[1]

    @cached_property
    def imputed_samples(self) -> Samples:
        """The rows that a scheme is fitted to, in which each column's mean replaces missing values and sentinels."""
        imputed_cells = self._impute_cells(self.table.values, slice(None))
        x, y = self.encode_cells(imputed_cells)
        return replace(self._train, x=x, y=y, cells=None, target_states=self._compute_target_states())

    @cached_property
    def is_free_input(self) -> np.ndarray:
        """A mask of the entries of `imputed_samples.x`, (training rows, inputs), that a new row may change."""
        return ~self.is_pinned[:, self.input_schema.input_columns]

    def encode_cells(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the model inputs, (rows, inputs), and the targets, as in `Samples`, of `cells`, (rows, columns)."""
        x = self.input_schema.encode_cells(cells)
        targets = cells[:, self._target_columns]
        if self._train.classes:
            return x, targets[:, 0].astype(int)
        return x, targets

    def encode_imputed_inputs(self, cells: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Return the model inputs, (rows, inputs), of `cells`, (rows, columns), imputed as in `imputed_samples`."""
        return self.input_schema.encode_cells(self._impute_cells(cells, anchors))

    def decode_rows(self, x: np.ndarray, y: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Return the proposed cells, (rows, columns), of a scheme's inputs `x`, (rows, inputs), and targets `y`.

        An interpolation between a measurement and a point mass or missing value is not a measurement. So a cell keeps
        the anchor's value if it is pinned in any of `parents`, (rows, parent count), which are padded with -1.
        """
        anchor_cells = self.table.values[parents[:, 0]]
        cells = np.column_stack([self.input_schema.decode_inputs(x, anchor_cells), y])
        if not self.is_pinned.any():
            return cells
        is_pinned = np.zeros(cells.shape, bool)
        for parent_indices in parents.T:
            has_parent = parent_indices >= 0
            is_pinned |= self.is_pinned[parent_indices] & has_parent[:, None]
        return np.where(is_pinned, anchor_cells, cells)

    def project_cells(self, cells: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Return `cells`, (rows, columns), each made valid for its column. Rules between columns are not applied."""
        return self._domains.project_cells(cells, anchors)

    def enforce_rules(
        self,
        proposed: np.ndarray,
        anchors: np.ndarray,
        estimate_targets: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> np.ndarray:
        """Return valid cells near `proposed`, both (rows, columns), for the rows with `anchors`, (rows,).

        `estimate_targets` maps inputs like those of `imputed_samples` to real targets, (rows, outputs).
        It receives the valid inputs, so that a target corresponds to the row as written.
        """
        cells = self._enforcer.repair_rows(proposed, anchors)
        if estimate_targets is None:
            return cells
        cells[:, self._target_columns] = estimate_targets(self.encode_imputed_inputs(cells, anchors))
        return self._enforcer.repair_rows(cells, anchors)

    def count_violations(self, cells: np.ndarray, anchors: np.ndarray) -> int:
        """Return the number of rows of `cells`, (rows, columns), that violate some rule."""
        anchor_cells = self.table.values[anchors]
        is_valid = np.ones(len(cells), bool)
        for rule in self.rules:
            is_valid &= rule.check_rows(cells, anchor_cells)
        return int((~is_valid).sum())
