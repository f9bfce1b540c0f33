"""`many_body` against reference values and its defining properties, and its input validation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from daug_cli import many_body
from daug_cli.core.errors import DaugError
from daug_cli.data.digits import Mnist
from tests.numerics.log_linear.examples import SMALL_SHAPES, load_pnl_preset, sample_distributions

# KL(p‖q) of each data set's first two rows, by order, with a floor of 1e-5.
REFERENCE_DIVERGENCES = {
    "sonar": {1: (0.42163851, 0.27221880), 2: (0.03932025, 0.01589440), 3: (0.00399646, 0.00197876)},
    "mnist": {1: (0.96268946, 0.89265267), 2: (0.25307569, 0.32136589), 3: (0.02849829, 0.03151807)},
    "cifar10": {1: (0.12319246, 0.09765364), 4: (0.05480106, 0.02284791), 5: (0.02551048, 0.01084598)},
}


def compute_kl(p, q):
    """Return KL(p‖q), (batch,), for distributions of shape (batch, *shape)."""
    return rel_entr(p, q).reshape(len(p), -1).sum(1)


def load_raw_inputs(dataset_name, data_directory):
    """Return the unscaled training inputs, (rows, *sample shape), of a key of `REFERENCE_DIVERGENCES`."""
    if dataset_name == "sonar":
        return np.loadtxt(data_directory / "sonar/sonar.all-data", delimiter=",", usecols=range(60))
    if dataset_name == "mnist":
        return Mnist(mirrors=()).load(data_directory, 0).train.x
    return np.load(data_directory / "cifar10_subset.npz")["x_train"]


@pytest.mark.parametrize("dataset_name", REFERENCE_DIVERGENCES)
def test_divergences_match_reference(dataset_name, real_data):
    shape = load_pnl_preset(dataset_name).shape
    x = (load_raw_inputs(dataset_name, real_data)[:2] + 1e-5).reshape(2, *shape)
    p = many_body(x, len(shape))  # the full order only normalises
    for order, expected in REFERENCE_DIVERGENCES[dataset_name].items():
        assert compute_kl(p, many_body(x, order)) == pytest.approx(expected, abs=1e-7)


@given(SMALL_SHAPES, st.integers(1, 4), st.integers(0, 99))
def test_projection_keeps_marginals_and_is_idempotent_and_pythagorean(shape, order, seed):
    order = min(order, len(shape))
    p = sample_distributions(shape, seed)
    q = many_body(p, order)
    family_member = many_body(sample_distributions(shape, seed + 1), order)
    summed_modes = np.random.default_rng(seed).permutation(len(shape))[order:]
    summed_axes = tuple(1 + summed_modes)

    assert q.sum(summed_axes) == pytest.approx(p.sum(summed_axes), abs=1e-6)
    assert many_body(q, order) == pytest.approx(q, abs=1e-6)
    assert compute_kl(p, family_member) == pytest.approx(compute_kl(p, q) + compute_kl(q, family_member), abs=1e-5)


def test_chained_interactions_give_markov_chain():
    p = sample_distributions((3, 4, 5))
    expected = p.sum(3, keepdims=True) * p.sum(1, keepdims=True) / p.sum((1, 3), keepdims=True)
    assert many_body(p, interactions=[(0, 1), (1, 2)]) == pytest.approx(expected, abs=1e-8)


def test_tree_poset_distributes_subtree_mass_uniformly():
    q = many_body([[1, 2, 3, 4, 10]], edges=[(0, 1), (0, 2), (1, 3), (1, 4)], free=[1])
    assert q[0] * 20 == pytest.approx([2, 16 / 3, 2, 16 / 3, 16 / 3])


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([[1, 2], [1, np.nan]], {"order": 1}, "row 1 of x has NaN"),
        ([[1, 0]], {"order": 1}, "row 0 of x has a value that is not positive"),
        ([[1, 2]], {"order": 2}, "order=2 is impossible"),
        ([[1, 2]], {"interactions": [(0, 1)]}, "missing mode"),
        ([[1, 2]], {"edges": [(0, 1), (1, 0)], "free": []}, "cycle"),
        ([[1, 2, 3]], {"edges": [(0, 2), (1, 2)], "free": []}, "no least element"),
    ],
)
def test_invalid_input_raises_specific_error(x, options, message):
    with pytest.raises(DaugError, match=message):
        many_body(x, **options)
