"""`augment_dataset`, and the sampler that `compute_advice` returns: any scheme on a table in memory."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from daug_cli.advise.candidates import Candidate
from daug_cli.api.augment import count_new_rows
from daug_cli.api.containers import EncodedTable, append_rows
from daug_cli.api.table_output import format_parent_names
from daug_cli.augment.generator import Context, NewRows, select_anchors
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.errors import DaugError
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import TaskType
from daug_cli.data.tabular.sheet import ADDED_COLUMNS
from daug_cli.evaluation.learners.base import Container
from daug_cli.rules.inference import build_rule_options, infer_rules
from daug_cli.scheme_catalog import BUILT_IN_SCHEMES, format_assignments


def _append_new_rows(table: EncodedTable, y: Container, new_rows: NewRows) -> tuple[Container, Container]:
    assert new_rows.cells is not None
    anchors = new_rows.parents[:, 0]
    new_x = table.build_inputs(new_rows.cells, anchors)
    return append_rows(table.X, new_x), append_rows(y, table.build_targets(new_rows.y, anchors))


class SchemeSampler(BaseEstimator):
    """An imbalanced-learn sampler that adds `copies` new rows for each row, or with `balance` equalises the classes.

    `scheme` and `settings` are those of `daug augment`. The columns `copied_columns` of a DataFrame, such as a group
    id, are copied from each new row's first parent. With the scheme `none` it returns the rows as they are.
    """

    def __init__(
        self,
        scheme: str = "none",
        settings: Mapping[str, object] | None = None,
        copies: int = 1,
        balance: bool = False,
        task: TaskType | None = None,
        copied_columns: Sequence[Hashable] = (),
        require: Sequence[str] | str = (),
        ignore_rules: Sequence[str] | str = (),
        random_state: int = 0,
    ) -> None:
        self.scheme = scheme
        self.settings = settings
        self.copies = copies
        self.balance = balance
        self.task = task
        self.copied_columns = copied_columns
        self.require = require
        self.ignore_rules = ignore_rules
        self.random_state = random_state

    def fit(self, X: Container, y: Container) -> Self:
        """Do nothing: a scheme is fitted to the rows that it resamples."""
        return self

    def fit_resample(self, X: Container, y: Container) -> tuple[Container, Container]:
        """Return `X`, (rows, columns), and `y`, (rows[, outputs]), followed by the new rows, in the same containers."""
        if self.scheme == "none":
            return X, y
        table = EncodedTable(X, y, self.task, self.copied_columns)
        train = table.samples
        assignments = format_assignments(self.settings or {})
        amount = Candidate(self.scheme, copy_count=self.copies, method="balance" if self.balance else "copies")
        rng = create_numpy_rng(self.random_state, "copies")
        anchors = amount.select_anchors(train, rng)
        if not len(anchors):
            return X, y
        context = Context(
            self.random_state, rules=infer_rules(train, build_rule_options(self.require, self.ignore_rules))
        )
        draw = fit_valid_rows(BUILT_IN_SCHEMES.get_sample_augmenter(self.scheme, assignments), train, context)
        return _append_new_rows(table, y, draw(anchors, rng))


def augment_dataset(
    frame: pd.DataFrame,
    target: Hashable,
    row_count: int | None = None,
    *,
    balance: bool = False,
    scheme: str = "pnl",
    settings: Mapping[str, object] | None = None,
    task: TaskType | None = None,
    require: Sequence[str] | str = (),
    ignore_rules: Sequence[str] | str = (),
    random_state: int = 0,
) -> pd.DataFrame:
    """Return `frame` followed by `row_count` new rows, as `daug augment` would write it, with the same dtypes.

    With `balance` the smallest classes are filled first and, without `row_count`, until all are equal. The result has a
    new index and two more columns: `synthetic`, 1 for a new row, and `parents`, the positions of its real parents.
    """
    if not isinstance(frame, pd.DataFrame) or target not in frame.columns:
        raise DaugError(f"target={target!r} is not a column of frame; give a DataFrame and the name of its target")
    for name in ADDED_COLUMNS:
        if name in frame.columns:
            raise DaugError(f"the result adds a column {name!r}, which frame already has; use the original rows")
    is_valid_count = isinstance(row_count, int | np.integer) and row_count > 0
    if not is_valid_count and not (row_count is None and balance):
        raise DaugError(f"row_count={row_count!r} is invalid; give a positive integer, or balance=True")
    table = EncodedTable(frame.drop(columns=target), frame[target], task)
    train = table.samples
    augmenter = BUILT_IN_SCHEMES.get_sample_augmenter(scheme, format_assignments(settings or {}))
    rng = create_numpy_rng(random_state, "augment")
    new_row_count = count_new_rows(train, row_count, balance)
    anchors = select_anchors(train, new_row_count, "balance" if balance else "proportional", rng)
    rules = infer_rules(train, build_rule_options(require, ignore_rules), check_names=True)
    new_rows = fit_valid_rows(augmenter, train, Context(random_state, rules=rules))(anchors, rng)
    result, targets = _append_new_rows(table, frame[target], new_rows)
    result.insert(frame.columns.get_loc(target), target, targets)
    parent_names = format_parent_names(new_rows.parents, list(map(str, range(len(frame)))))
    is_synthetic = np.repeat([0, 1], [len(frame), new_row_count])
    return result.assign(synthetic=is_synthetic, parents=[""] * len(frame) + parent_names)
