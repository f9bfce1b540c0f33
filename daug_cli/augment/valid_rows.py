"""New rows as `augment` writes them and `advise` evaluates them: within range, and satisfying a table's rules."""

from dataclasses import replace

import numpy as np

from daug_cli.augment.generator import Context, Draw, NewRows, blend_targets
from daug_cli.augment.protocol import Augmenter
from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import split_into_batches
from daug_cli.data.dataset import Samples
from daug_cli.rules.rule_set import RuleSet

BATCH_ENTRY_COUNT = 1 << 20
MAX_INPUT_SHIFT = 0.5  # in standard deviations; if a rule moves an input further, a blended target is recomputed


def _build_valid_cells(rules: RuleSet, new_rows: NewRows) -> np.ndarray:
    """Return `new_rows` as a cell matrix, (rows, columns), that satisfies `rules`."""
    anchors = new_rows.parents[:, 0]
    proposed_cells = rules.decode_rows(new_rows.x, new_rows.y, new_rows.parents)
    cells = rules.enforce_rules(proposed_cells, anchors)
    source = rules.imputed_samples
    has_blended_targets = not source.classes and new_rows.parents.shape[1] > 1
    if not has_blended_targets or not rules.rules:
        return cells

    x = rules.encode_imputed_inputs(cells, anchors)
    is_shifted = abs(x - new_rows.x) > MAX_INPUT_SHIFT * source.spread
    shifted_indices = np.flatnonzero(is_shifted.any(1))
    parents = np.where(new_rows.parents < 0, anchors[:, None], new_rows.parents)
    first_target_column = rules.table.input_column_count
    batch_size = BATCH_ENTRY_COUNT // (x.shape[1] * parents.shape[1])
    for batch in split_into_batches(len(shifted_indices), batch_size):
        indices = shifted_indices[batch]
        cells[indices, first_target_column:] = blend_targets(source, x[indices], parents[indices])
        cells[indices] = rules.enforce_rules(cells[indices], anchors[indices])
    return cells


def _check_shapes(new_rows: NewRows, row_count: int, train: Samples) -> None:
    """Raise `DaugError` if a plugin's `new_rows` are not `row_count` rows like those of `train`."""
    parent_count = np.shape(new_rows.parents)[1] if np.ndim(new_rows.parents) > 1 else 1
    for name, values, expected_shape in (
        ("x", new_rows.x, (row_count, *train.x.shape[1:])),
        ("y", new_rows.y, (row_count, *train.y.shape[1:])),
        ("parents", new_rows.parents, (row_count, parent_count)),
    ):
        if np.shape(values) != expected_shape:
            raise DaugError(f"the scheme returned NewRows.{name} of shape {np.shape(values)}; give {expected_shape}")


def _clip_to_range(new_rows: NewRows, train: Samples) -> NewRows:
    x = new_rows.x.clip(*train.channel_range)
    y = new_rows.y.clip(train.y.min(0), train.y.max(0))
    return replace(new_rows, x=x, y=y)


def fit_valid_rows(augmenter: Augmenter, train: Samples, context: Context) -> Draw:
    """Fit `augmenter` to `train`, and return a function from anchors, (rows,), and a generator to valid new rows.

    A table needs `context.rules`, and its new rows have `cells`.
    """
    rules = context.rules
    source = rules.imputed_samples if rules else train
    draw = augmenter.fit(source, replace(context, hard_labels=True))

    def draw_valid_rows(anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
        new_rows = draw(anchors, rng)
        _check_shapes(new_rows, len(anchors), source)
        if rules is None:
            return _clip_to_range(new_rows, train)
        cells = _build_valid_cells(rules, new_rows) if new_rows.cells is None else new_rows.cells
        x, y = rules.encode_cells(cells)
        return NewRows(x, y, new_rows.parents, cells=cells)

    return draw_valid_rows
