"""Measures of the fidelity of new rows."""

import numpy as np
import pytest

from daug_cli.augment.diagnostics import measure_detectability
from daug_cli.augment.generator import NewRows
from daug_cli.data.dataset import Samples


def test_detectability_of_near_copies_is_at_chance_level():
    rng = np.random.default_rng(0)
    train = Samples(rng.normal(size=(200, 5)), rng.normal(size=(200, 1)), "table")

    def copy_with_noise(half, anchors):
        return NewRows(half.x[anchors] + 0.01 * rng.normal(size=(len(anchors), 5)), half.y[anchors], anchors[:, None])

    assert measure_detectability(train, np.arange(200), copy_with_noise, rng) == pytest.approx(0.5, abs=0.03)
