"""Leave-one-out errors with an intercept and row weights, against refitting without each group."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from daug_cli.numerics.ridge.leave_one_out import compute_block_errors

RIDGES = [1e-4, 1e-2, 0.1, 1, 30]
GROUPS = np.array([0, 0, 0, 1, 1, *range(2, 12)])
ROW_COUNT = len(GROUPS)
OUTPUT_COUNT = 2


@pytest.mark.parametrize("feature_count", [4, 90])
@pytest.mark.parametrize("copy_count", [0, 3])
def test_weighted_block_errors_with_an_intercept_equal_refitting(feature_count, copy_count):
    rng = np.random.default_rng(0)
    x = rng.normal(3, 1, (ROW_COUNT, 1 + copy_count, feature_count))
    y = rng.normal(5, 1, (ROW_COUNT, 1 + copy_count, OUTPUT_COUNT))
    weights = rng.uniform(0.2, 2, (ROW_COUNT, 1 + copy_count))

    errors = compute_block_errors(x, y, weights, GROUPS, RIDGES, intercept=True)

    for ridge_index, row_index in np.ndindex(len(RIDGES), ROW_COUNT):
        is_train = np.not_equal(GROUPS, GROUPS[row_index])
        train_x = x[is_train].reshape(-1, feature_count)
        train_y = y[is_train].reshape(-1, OUTPUT_COUNT)
        model = Ridge(ROW_COUNT * RIDGES[ridge_index]).fit(train_x, train_y, weights[is_train].ravel())
        expected = y[row_index, 0] - model.predict(x[row_index, :1])[0]
        assert errors[ridge_index, row_index] == pytest.approx(expected, abs=1e-7)
