"""Leave-one-out errors, against refitting without each group."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from daug_cli.augment.elementwise import Masking
from daug_cli.numerics.ridge.leave_one_out import compute_block_errors, compute_closed_form_errors
from daug_cli.numerics.ridge.solve import compute_block_weights

RIDGES = [1e-4, 1e-3, 1e-2, 0.1, 1.0]
OUTPUT_COUNT = 2


@given(
    n=st.integers(4, 9),
    feature_count=st.integers(1, 40),
    copy_count=st.integers(1, 3),
    alpha=st.sampled_from([0.2, 1.0]),
    seed=st.integers(0, 99),
)
def test_block_errors_equal_refitting(n, feature_count, copy_count, alpha, seed):
    rng = np.random.default_rng(seed)
    blocks = rng.normal(size=(n, copy_count + 1, feature_count))
    targets = rng.normal(size=(n, copy_count + 1, OUTPUT_COUNT))
    groups = np.append(np.arange(n - 1), 1)
    weights = compute_block_weights(alpha, copy_count)

    errors = compute_block_errors(blocks, targets, weights, groups, RIDGES)

    for ridge_index, row_index in np.ndindex(len(RIDGES), n):
        is_train = groups != groups[row_index]
        train_x = blocks[is_train].reshape(-1, feature_count)
        train_y = targets[is_train].reshape(-1, OUTPUT_COUNT)
        model = Ridge(alpha=RIDGES[ridge_index], fit_intercept=False)
        model.fit(train_x, train_y, np.tile(weights, is_train.sum()) / n)
        expected = targets[row_index, 0] - model.predict(blocks[row_index])[0]
        np.testing.assert_allclose(errors[ridge_index, row_index], expected, atol=1e-5)


@pytest.mark.parametrize("feature_count", [3, 15])
def test_closed_form_errors_exclude_the_penalty_of_the_left_out_group(feature_count):
    n = 9
    keep = 0.6
    alpha = 0.7
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, feature_count))
    y = rng.normal(size=(n, OUTPUT_COUNT))
    x[-1] = x[0]
    groups = np.append(np.arange(n - 1), 0)
    form = Masking(keep=keep).closed_form(x, y)

    errors = compute_closed_form_errors(
        x, y, groups, RIDGES, alpha=alpha, gain=form.gain, copy_y=form.label, copy_variance=form.variance
    )

    for ridge_index, row_index in np.ndindex(len(RIDGES), n):
        is_train = groups != groups[row_index]
        train_x = x[is_train]
        penalty = alpha * keep * (1 - keep) * np.square(train_x).sum(0) + n * RIDGES[ridge_index]
        matrix = (1 - alpha + alpha * keep**2) * train_x.T @ train_x + np.diag(penalty)
        theta = np.linalg.solve(matrix, (1 - alpha + alpha * keep) * train_x.T @ y[is_train])
        np.testing.assert_allclose(errors[ridge_index, row_index], y[row_index] - x[row_index] @ theta, atol=1e-7)
