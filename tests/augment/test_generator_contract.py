"""The classes, targets and parents of the rows that the generators draw."""

import numpy as np
import pytest

from daug_cli.augment.generator import Context, allocate_class_counts, select_anchors
from daug_cli.data.dataset import Samples
from daug_cli.scheme_catalog import SchemeCatalog

CLASS_SIZES = (40, 9, 2, 1)
CLASS_COUNT = len(CLASS_SIZES)
FEATURE_COUNT = 7
CLASS_CENTRES = 30 * np.eye(CLASS_COUNT, FEATURE_COUNT)


def make_clustered_samples():
    """Return a table with one well-separated Gaussian cluster for each class."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(range(CLASS_COUNT), CLASS_SIZES))
    x = CLASS_CENTRES[y] + rng.normal(size=(len(y), FEATURE_COUNT))
    return Samples(x, y, "table", tuple("abcd"))


@pytest.mark.parametrize("name", ["pnl", "pnl_paper", "guided", "smote", "mixup", "duplicate", "autoencoder"])
def test_new_rows_stay_within_anchor_class(name):
    train = make_clustered_samples()
    rng = np.random.default_rng(0)
    assignments = ["rate=0.02"] if name == "autoencoder" else []
    draw = SchemeCatalog().build_augmenter(name, assignments).fit(train, Context(hard_labels=True))
    new_rows = draw(select_anchors(train, 120, "equal", rng), rng)

    assert list(np.bincount(new_rows.y)) == [30] * CLASS_COUNT
    nearest_classes = np.linalg.norm(new_rows.x[:, None] - CLASS_CENTRES, axis=2).argmin(1)
    assert np.array_equal(nearest_classes, new_rows.y)
    is_same_class = train.y[new_rows.parents] == new_rows.y[:, None]
    assert is_same_class[new_rows.parents >= 0].all()
    anchor_counts = np.bincount(new_rows.parents[:, 0], minlength=len(train))
    for label in range(CLASS_COUNT):
        assert np.ptp(anchor_counts[train.y == label]) <= 1


@pytest.mark.parametrize("name", ["pnl", "smote"])
def test_regression_targets_preserve_linear_relation(name):
    rng = np.random.default_rng(0)
    coefficients = np.array([[1], [-2], [0], [3]])
    x = rng.normal(size=(200, 4))
    draw = SchemeCatalog().build_augmenter(name).fit(Samples(x, x @ coefficients, "table"), Context())
    new_rows = draw(np.arange(200), rng)
    assert np.std(new_rows.y - new_rows.x @ coefficients) < 0.03 * np.std(new_rows.y)


@pytest.mark.parametrize(
    ("strategy", "total", "expected"),
    [("proportional", 16, [10, 0, 2, 4]), ("equal", 15, [5, 0, 5, 5]), ("balance", 20, [0, 0, 15, 5])],
)
def test_class_counts_follow_allocation_strategy(strategy, total, expected):
    class_sizes = np.array([50, 0, 10, 20])
    assert list(allocate_class_counts(class_sizes, total, strategy)) == expected
