"""Enforcement of a table's rules on new rows.

A new row starts as a scheme's proposal. Pinned cells are copied from its anchor, which is its first parent. The other
cells are clipped to their column's range and rounded, and each identity recomputes one. Where a rule is still violated,
the row backtracks: its displacement from the anchor is halved in that rule's columns, and finally set to zero. The
anchor is a training row, so it satisfies every rule.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from daug_cli.core.parallel import split_into_batches
from daug_cli.rules.base import Rule
from daug_cli.rules.domains import ColumnDomains
from daug_cli.rules.identities.identity import Identity
from daug_cli.rules.order import ColumnOrder, OrderBatch
from daug_cli.rules.training_cells import TrainingCells
from daug_cli.rules.values import ValueRule

BATCH_ENTRY_COUNT = 1 << 18
RULE_COUNT_PER_ENTRY = 4  # in the size of a batch, this many rules count as one column


class _BacktrackingStep(NamedTuple):
    """How a row that violates a rule moves towards its anchor."""

    halves_displacement: bool  # otherwise the cells are reset to the anchor's
    includes_connected_columns: bool  # since repairing one rule can violate another that shares a column


BACKTRACKING_SCHEDULE = (
    *[_BacktrackingStep(halves_displacement=True, includes_connected_columns=False)] * 3,
    *[_BacktrackingStep(halves_displacement=False, includes_connected_columns=False)] * 2,
    *[_BacktrackingStep(halves_displacement=True, includes_connected_columns=True)] * 2,
    *[_BacktrackingStep(halves_displacement=False, includes_connected_columns=True)] * 3,
)


class RuleEnforcer:
    """Repairs proposed rows so that they lie in `domains` and satisfy `joint_rules`, the rules between columns."""

    def __init__(self, table: TrainingCells, domains: ColumnDomains, rules: Sequence[Rule]) -> None:
        self._table = table
        self._domains = domains
        self._identities = [rule for rule in rules if isinstance(rule, Identity)]
        orders = [rule for rule in rules if isinstance(rule, ColumnOrder)]
        self._order_batch = OrderBatch(orders)
        self._unbatched_rules = [rule for rule in rules if not isinstance(rule, ValueRule | ColumnOrder)]
        self.joint_rules = [*self._unbatched_rules, *orders]

    def _rank_solvable_column(self, identity: Identity, column: int) -> tuple[float, bool, float]:
        """Return a sort key that is least for the column that `identity` should recompute.

        The finest precision gives an exact solution. Among equals a target is preferred, and then the term with the
        widest range, which is the least likely to leave it.
        """
        maximum = self._domains.maxima[column]
        sensitivity = abs(identity.coefficients[identity.columns.index(column)])
        if identity.kind == "product" and maximum != 0:
            sensitivity = sensitivity / maximum
        term_step = sensitivity * self._table.rounding_steps[column]
        rounded_term_step = float(f"{term_step:.3g}")  # so that nearly equal steps tie
        term_range = sensitivity * (maximum - self._domains.minima[column])
        return rounded_term_step, self._table.is_input(column), -term_range

    @cached_property
    def _solvable_columns(self) -> list[list[int]]:
        """For each identity, the columns that it may recompute without violating an earlier one, the best first."""
        used_columns: set[int] = set()
        solvable_columns = []
        for identity in self._identities:
            ranks = {column: self._rank_solvable_column(identity, column) for column in identity.columns}
            solvable_columns.append(sorted(ranks.keys() - used_columns, key=ranks.__getitem__))
            used_columns.update(identity.columns)
        return solvable_columns

    def _solve_identities(self, cells: np.ndarray, anchors: np.ndarray) -> None:
        """Recompute in place, for each identity, one unpinned cell of each row of `cells`, (rows, columns).

        A solution outside its column's range is discarded.
        """
        anchor_cells = self._table.values[anchors]
        for identity, columns in zip(self._identities, self._solvable_columns, strict=True):
            is_changed = (cells[:, identity.columns] != anchor_cells[:, identity.columns]).any(1)
            is_unsolved = is_changed & identity.check_equation(anchor_cells)
            for column in columns:
                rows = np.flatnonzero(is_unsolved & ~self._domains.is_pinned[anchors, column])
                if not len(rows):
                    continue
                solutions = self._domains.quantize_column(identity.solve_column(cells[rows], column), column)
                is_in_range = self._domains.check_range(solutions, column)
                cells[rows[is_in_range], column] = solutions[is_in_range]
                is_unsolved[rows] = False

    @cached_property
    def _dependency_matrix(self) -> csr_array:
        """Indicators, (joint rules, columns), of each rule's columns and those that identities recompute them from."""
        depends_on_column = np.zeros((len(self.joint_rules), self._table.values.shape[1]), bool)
        for index, rule in enumerate(self.joint_rules):
            depends_on_column[index, list(rule.columns)] = True
        for identity in reversed(self._identities):
            depends_on_identity = depends_on_column[:, identity.columns].any(1)
            depends_on_column[np.ix_(depends_on_identity, identity.columns)] = True
        return csr_array(depends_on_column.astype(np.float32))

    @cached_property
    def _connectivity_matrix(self) -> csr_array:
        """Indicators, (joint rules, columns), of the columns that some chain of rules connects to each rule."""
        adjacency = self._dependency_matrix.T @ self._dependency_matrix
        _, column_components = connected_components(adjacency, directed=False)
        rule_components = column_components[[rule.columns[0] for rule in self.joint_rules]]
        is_connected = rule_components[:, None] == column_components
        return csr_array(is_connected.astype(np.float32))

    def _find_violations(self, cells: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Return a mask, (rows, joint rules), of the violations in `cells`, (rows, columns)."""
        anchor_cells = self._table.values[anchors]
        unbatched_violations = [~rule.check_rows(cells, anchor_cells) for rule in self._unbatched_rules]
        order_violations = self._order_batch.find_violations(cells, anchor_cells)
        return np.column_stack([*unbatched_violations, order_violations])

    def _backtrack_rows(
        self, proposed: np.ndarray, anchor_cells: np.ndarray, violations: np.ndarray, step: _BacktrackingStep
    ) -> np.ndarray:
        """Return `proposed`, (rows, columns), moved towards `anchor_cells` in the columns of its `violations`."""
        rule_columns = self._connectivity_matrix if step.includes_connected_columns else self._dependency_matrix
        is_backtracked = violations.astype(np.float32) @ rule_columns > 0
        replacements = anchor_cells
        if step.halves_displacement:
            midpoints = (proposed + anchor_cells) / 2
            replacements = np.where(self._table.schema.is_category, anchor_cells, midpoints)
        return np.where(is_backtracked, replacements, proposed)

    def _repair_batch(self, proposed: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        result = self._domains.project_cells(proposed, anchors)
        if not self.joint_rules:
            return result
        # `proposed`, `cells` and `anchors` shrink to the rows of `result` at `active_indices`, which are not yet valid.
        active_indices = np.arange(len(result))
        proposed = result.copy()
        cells = result
        for step in BACKTRACKING_SCHEDULE:
            self._solve_identities(cells, anchors)
            result[active_indices] = cells
            violations = self._find_violations(cells, anchors)
            is_invalid = violations.any(1)
            if not is_invalid.any():
                return result
            active_indices = active_indices[is_invalid]
            anchors = anchors[is_invalid]
            anchor_cells = self._table.values[anchors]
            proposed = self._backtrack_rows(proposed[is_invalid], anchor_cells, violations[is_invalid], step)
            cells = self._domains.project_cells(proposed, anchors)
            is_anchor_value = (proposed == anchor_cells) | np.isnan(proposed)
            np.copyto(cells, proposed, where=is_anchor_value)
        result[active_indices] = anchor_cells  # reached only with a requirement that compares rows with each other
        return result

    def repair_rows(self, proposed: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Return valid cells near `proposed`, both (rows, columns). `anchors`, (rows,), index the training rows."""
        entry_count_per_row = proposed.shape[1] + len(self.joint_rules) // RULE_COUNT_PER_ENTRY
        cells = np.empty_like(proposed)
        for batch in split_into_batches(len(cells), BATCH_ENTRY_COUNT // entry_count_per_row):
            cells[batch] = self._repair_batch(proposed[batch], anchors[batch])
        return cells
