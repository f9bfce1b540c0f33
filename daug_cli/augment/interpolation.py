"""Schemes whose samples lie between two training rows, and duplication as their control."""

from functools import partial

import numpy as np
lazy import torch
lazy from torch import Generator, Tensor, nn

from daug_cli.augment.generator import Context, Draw, NewRows, RowGenerator, draw_in_pools
from daug_cli.augment.protocol import Augmenter, Capabilities
from daug_cli.augment.randomness import sample_row_uniforms, sample_symmetric_beta
from daug_cli.data.dataset import Samples
from daug_cli.numerics.neighbours import find_nearest_others
from daug_cli.settings import Count, Positive, Settings
lazy from daug_cli.augment.training_batch import TrainingBatch

BATCH_SIZE = 1024


def _interpolate_rows(train: Samples, anchors: np.ndarray, partners: np.ndarray, fractions: np.ndarray) -> NewRows:
    """Return the rows at `fractions` of the way from `anchors` to `partners`, all (rows,). A class is the anchor's."""

    def interpolate_values(values: np.ndarray) -> np.ndarray:
        starts = values[anchors].astype(np.float64)
        trailing_axes = [1] * (values.ndim - 1)
        return starts + fractions.reshape(-1, *trailing_axes) * (values[partners] - starts)

    y = train.y[anchors] if train.classes else interpolate_values(train.y)
    return NewRows(interpolate_values(train.x) * train.unit, y, np.column_stack([anchors, partners]))


class Duplicate(RowGenerator):
    """Exact copies of the anchors."""

    combines_rows = False

    def fit(self, train: Samples, context: Context) -> Draw:
        """Return the function that copies the rows `anchors`, (rows,), of `train`."""

        def draw(anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
            return NewRows(train.take(anchors).values(), train.y[anchors], anchors[:, None])

        return draw


class Smote(RowGenerator):
    """A uniform point between a row and one of its `k` nearest in its class, with a table's columns standardised.

    imbalanced-learn's SMOTE does not report a row's parents, and refuses real targets and classes of at most k rows.
    """

    k: Count = 5

    def fit(self, train: Samples, context: Context) -> Draw:
        """Return the function that draws one row, with two parents, for each of `anchors`, (rows,)."""
        neighbours_by_pool: dict[int, np.ndarray] = {}  # keyed by the pool's first row

        def draw_in_pool(pool: np.ndarray, positions: np.ndarray, rng: np.random.Generator) -> NewRows:
            if pool[0] not in neighbours_by_pool:
                points = train.standardise_rows(train.take(pool).values())
                neighbours_by_pool[pool[0]] = find_nearest_others(points, self.k)
            neighbours = neighbours_by_pool[pool[0]]
            partners = neighbours[positions, rng.integers(neighbours.shape[1], size=len(positions))]
            return _interpolate_rows(train, pool[positions], pool[partners], rng.random(len(positions)))

        def draw(anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
            return draw_in_pools(train, anchors, partial(draw_in_pool, rng=rng), BATCH_SIZE)

        return draw


class ManifoldMixup(Settings, Augmenter):
    """A classifier blends each batch with a permutation of itself, at the input of a random block."""

    beta: Positive = 1.0

    @property
    def capabilities(self) -> Capabilities:
        """It acts only inside a network."""
        return Capabilities(combines_samples=True, mixes_hidden_layers=True)

    def compute_losses(self, network: nn.Module, x: Tensor, batch: TrainingBatch, rng: Generator) -> Tensor:
        """Return the blended cross-entropy, (members · batch,), of `x`, (members · batch, *sample shape).

        Each member has one weight for a batch. The members share the permutation and the block.
        """
        member_count, batch_size = batch.values.shape[:2]
        weights = sample_symmetric_beta(x[:member_count], self.beta, rng)[:, None].expand(-1, batch_size).ravel()
        permutation = sample_row_uniforms(x[:batch_size], 0, 1, rng).argsort()
        partners = torch.arange(len(x), device=x.device).view(member_count, batch_size)[:, permutation].ravel()
        blocks = [network]
        if self.capabilities.mixes_hidden_layers:
            assert isinstance(network, nn.Sequential)
            blocks = list(network)
        # Every block's input is blended, with a weight of 1 at all but one, so that the host need not know which.
        mixed_block_index = torch.randint(len(blocks), (), generator=rng, device=x.device)
        for index, block in enumerate(blocks):
            block_weights = weights.where(mixed_block_index == index, 1).to(x.dtype)
            trailing_axes = [1] * (x.ndim - 1)
            x = block(x[partners].lerp(x, block_weights.view(-1, *trailing_axes)))
        anchor_losses = nn.functional.cross_entropy(x.float(), batch.labels, reduction="none")
        partner_losses = nn.functional.cross_entropy(x.float(), batch.labels[partners], reduction="none")
        return partner_losses.lerp(anchor_losses, weights)


class Mixup(ManifoldMixup):
    """The same at the input only, so that it can also draw samples."""

    @property
    def capabilities(self) -> Capabilities:
        """It draws samples with two parents."""
        return Capabilities(draws_samples=True, combines_samples=True)

    def _sample_fractions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        weights = rng.beta(self.beta, self.beta, count)
        return np.minimum(weights, 1 - weights)  # the anchor is the nearer parent

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `Augmenter.fit`. Partners come from any class, with soft labels, unless `context.hard_labels`."""

        def draw_in_pool(pool: np.ndarray, positions: np.ndarray, rng: np.random.Generator) -> NewRows:
            partners = (positions + rng.integers(1, max(2, len(pool)), len(positions))) % len(pool)
            return _interpolate_rows(
                train, pool[positions], pool[partners], self._sample_fractions(len(positions), rng)
            )

        def draw_within_classes(anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
            return draw_in_pools(train, anchors, partial(draw_in_pool, rng=rng), BATCH_SIZE)

        def draw_across_classes(anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
            fractions = self._sample_fractions(len(anchors), rng)
            partners = rng.integers(len(train), size=len(anchors))
            new = _interpolate_rows(train, anchors, partners, fractions)
            one_hot = train.targets()
            soft_labels = one_hot[anchors] + fractions[:, None] * (one_hot[partners] - one_hot[anchors])
            return NewRows(new.x, new.y, new.parents, soft_labels)

        return draw_within_classes if context.hard_labels or not train.classes else draw_across_classes
