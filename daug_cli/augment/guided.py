"""Random moves of new rows, checked by a kernel surrogate: a scheme of its own, and PNL's last step on small tables."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from daug_cli.augment.generator import Context, Draw, NewRows, RowGenerator
from daug_cli.augment.interpolation import Duplicate
from daug_cli.augment.moves import MoveSampler
from daug_cli.augment.surrogate import KernelSurrogate
from daug_cli.core.parallel import split_into_batches
from daug_cli.core.progress import track_items
from daug_cli.data.dataset import Samples
from daug_cli.numerics.marginals import MarginalMap
from daug_cli.settings import Fraction
lazy from daug_cli.rules.rule_set import RuleSet

BATCH_ENTRY_COUNT = 1 << 18
MAX_BATCH_SIZE = 1024
MARGIN_EPSILON = 1e-9

# These were tuned on the development sets of `make advice-study`.
MAX_ATTEMPT_COUNT = 16
MARGIN_FRACTION = 0.6  # of a typical real row's margin, at which a move is accepted
RESIDUAL_FRACTION = 0.4  # of the anchor's residual, which is added to a predicted target
MIN_CALIBRATION_ROW_COUNT = 400
MAX_CALIBRATION_ROW_COUNT = 2000


@dataclass(frozen=True, eq=False)
class _GuidanceModels:
    """All that is fitted to one set of training rows and does not depend on the reach."""

    move_sampler: MoveSampler
    labels: np.ndarray  # (rows,): the classes that a move preserves
    class_surrogate: KernelSurrogate | None = None
    target_surrogate: KernelSurrogate | None = None


def _fit_guidance_models(train: Samples, rules: RuleSet | None) -> _GuidanceModels:
    move_sampler = MoveSampler(train, rules.is_free_input if rules else None)
    if train.classes:
        return _GuidanceModels(move_sampler, train.y, class_surrogate=KernelSurrogate(train))
    if train.target_states is None:
        return _GuidanceModels(move_sampler, train.strata, target_surrogate=KernelSurrogate(train))
    if rules is None:
        return _GuidanceModels(move_sampler, train.strata)

    # A move preserves a target's point mass as it preserves a class. Only the other targets are predicted.
    labels = train.target_states
    class_names = tuple(str(label) for label in range(labels.max() + 1))
    class_surrogate = KernelSurrogate(replace(train, y=labels, classes=class_names))
    has_free_target = ~rules.is_pinned[:, rules.table.input_column_count :].all(1)
    target_surrogate = KernelSurrogate(train.take(has_free_target)) if has_free_target.any() else None
    return _GuidanceModels(move_sampler, labels, class_surrogate, target_surrogate)


class GuidedPerturbation:
    """A `Draw` that moves the rows of `draw_starts` at random. A row keeps its class, or gets a predicted target.

    `reach` is the longest move, as a fraction of the distance to its destination. The models are fitted at the first
    draw, and are shared through `context.fit_cache` with other schemes on the same `train`.
    """

    def __init__(self, train: Samples, reach: float, draw_starts: Draw, context: Context) -> None:
        self._train = train
        self._reach = reach
        self._draw_starts = draw_starts
        self._rules = context.rules
        self._fit_cache = context.fit_cache

    def __call__(self, anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
        """Return one new row for each of `anchors`, (rows,)."""
        starts = self._draw_starts(anchors, rng)
        if not len(anchors):
            return starts
        batch_size = min(BATCH_ENTRY_COUNT // self._train.x[0].size, MAX_BATCH_SIZE)
        batches = track_items(split_into_batches(len(anchors), batch_size), "perturbing")
        parts = [self._perturb_batch(starts.x[batch], starts.parents[batch], rng) for batch in batches]
        x = np.concatenate([part.x for part in parts])
        y = np.concatenate([part.y for part in parts])
        cell_parts = [part.cells for part in parts if part.cells is not None]
        cells = np.concatenate(cell_parts) if cell_parts else None
        return NewRows(x, y, starts.parents, cells=cells)

    @cached_property
    def _models(self) -> _GuidanceModels:
        return self._fit_cache.get_or_fit(_fit_guidance_models, self._train, self._rules)

    @cached_property
    def _calibration_map(self) -> MarginalMap:
        """The map that gives each column of moved rows the real rows' distribution, which averaging would narrow."""
        train = self._train
        if train.kind != "table":
            return MarginalMap({})
        rng = np.random.default_rng(0)
        repeat_count = -(-MIN_CALIBRATION_ROW_COUNT // len(train))
        anchors = np.tile(rng.permutation(len(train))[:MAX_CALIBRATION_ROW_COUNT], repeat_count)
        starts = self._draw_starts(anchors, rng)
        move_sampler = self._models.move_sampler
        start_x = self._project_rows(starts.x, starts.parents)
        local_means = move_sampler.compute_local_means(anchors)
        moved_x = move_sampler.sample_moves(start_x, anchors, local_means, self._reach, rng)

        is_free = self._rules.is_free_input if self._rules else np.ones(train.x.shape, bool)
        real_values = np.where(is_free, train.values(), np.nan)
        moved_values = np.where(is_free[anchors], moved_x, np.nan)
        if len(train) > MAX_CALIBRATION_ROW_COUNT:  # the anchors are a subsample, which may lack the extremes
            extremes = np.array([np.fmin.reduce(real_values), np.fmax.reduce(real_values)])
            moved_values = np.vstack([moved_values, extremes])
            real_values = np.vstack([real_values[anchors], extremes])
        return MarginalMap.match_quantiles(moved_values, real_values)

    def _project_rows(self, x: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Return `x` with each entry valid for its column, so that a surrogate scores a row as it would be written."""
        if self._rules is None:
            return x.clip(*self._train.observed_range)
        anchors = parents[:, 0]
        cells = self._rules.decode_rows(x, self._train.y[anchors], parents)
        return self._rules.encode_imputed_inputs(self._rules.project_cells(cells, anchors), anchors)

    def _move_rows(self, start_x: np.ndarray, anchors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return each row's first move that has the required margin, or else its position with the greatest margin."""
        move_sampler = self._models.move_sampler
        surrogate = self._models.class_surrogate
        local_means = move_sampler.compute_local_means(anchors)

        def sample_valid_moves(indices: np.ndarray) -> np.ndarray:
            x = move_sampler.sample_moves(start_x[indices], anchors[indices], local_means[indices], self._reach, rng)
            return self._project_rows(self._calibration_map.map_values(x), anchors[indices, None])

        active_indices = np.arange(len(start_x))
        if surrogate is None:
            return sample_valid_moves(active_indices)
        labels = self._models.labels[anchors]
        required_margin = MARGIN_FRACTION * surrogate.typical_margin
        best_x = start_x.copy()
        # The start's margin is capped, so that any acceptable move replaces it.
        best_margins = np.minimum(surrogate.compute_margins(start_x, labels), required_margin - MARGIN_EPSILON)
        for _ in range(MAX_ATTEMPT_COUNT):
            moved_x = sample_valid_moves(active_indices)
            margins = surrogate.compute_margins(moved_x, labels[active_indices])
            is_improved = margins > best_margins[active_indices]
            improved_indices = active_indices[is_improved]
            best_x[improved_indices] = moved_x[is_improved]
            best_margins[improved_indices] = margins[is_improved]
            active_indices = active_indices[margins < required_margin]
            if not len(active_indices):
                break
        return best_x

    def _estimate_targets(self, surrogate: KernelSurrogate, anchors: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Return the targets, (rows, outputs), of `x`: the prediction plus a fraction of the anchor's residual."""
        train = self._train
        residuals = train.y[anchors] - surrogate.predict(train.take(anchors).values())
        targets = surrogate.predict(x) + RESIDUAL_FRACTION * residuals
        return targets.clip(train.y.min(0), train.y.max(0))

    def _perturb_batch(self, start_x: np.ndarray, parents: np.ndarray, rng: np.random.Generator) -> NewRows:
        anchors = parents[:, 0]
        x = self._move_rows(self._project_rows(start_x, parents), anchors, rng)
        anchor_y = self._train.y[anchors]
        surrogate = self._models.target_surrogate
        estimate_targets = partial(self._estimate_targets, surrogate, anchors) if surrogate else None
        if self._rules is None:
            y = estimate_targets(x) if estimate_targets else anchor_y
            return NewRows(x, y, parents)
        proposed_cells = self._rules.decode_rows(x, anchor_y, anchors[:, None])
        cells = self._rules.enforce_rules(proposed_cells, anchors, estimate_targets)
        x, y = self._rules.encode_cells(cells)
        return NewRows(x, y, parents, cells=cells)


class Guided(RowGenerator):
    """`augment=guided`: the `GuidedPerturbation` of copies of the training rows."""

    reach: Fraction = 0.5

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `RowGenerator.fit`."""
        return GuidedPerturbation(train, self.reach, Duplicate().fit(train, context), context)
