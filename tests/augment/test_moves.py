"""`MoveSampler`."""

import numpy as np
import pytest

from daug_cli.augment.moves import MoveSampler
from daug_cli.data.dataset import Samples


def test_moves_stay_in_the_affine_span_of_the_rows():
    rng = np.random.default_rng(0)
    slopes = [1, -2, 3]
    free_columns = rng.lognormal(size=(80, 3))
    train = Samples(np.column_stack([free_columns, 7 + free_columns @ slopes]), rng.normal(size=(80, 1)), "table")
    sampler = MoveSampler(train, is_free=None)
    anchors = np.arange(len(train))
    moved_x = sampler.sample_moves(train.x, anchors, sampler.compute_local_means(anchors), reach=1, rng=rng)
    assert moved_x[:, 3] == pytest.approx(7 + moved_x[:, :3] @ slopes)
    assert np.median(abs(moved_x - train.x)) > 0.1
