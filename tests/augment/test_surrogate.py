"""`KernelSurrogate`, against scikit-learn's kernel ridge regression."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process.kernels import DotProduct, Matern
from sklearn.kernel_ridge import KernelRidge

from daug_cli.augment import surrogate
from daug_cli.augment.surrogate import KernelSurrogate
from daug_cli.data.dataset import Samples


def compute_leave_one_out_error(model, gram, targets, weights):
    """Return the weighted sum of squared errors, refitting `model` without each row in turn."""
    error = 0
    for row, is_other in enumerate(~np.eye(len(gram), dtype=bool)):
        model.fit(gram[is_other][:, is_other], targets[is_other], weights[is_other])
        prediction = model.predict(gram[[row]][:, is_other])
        error += weights[row] * np.square(prediction - targets[row]).sum()
    return error


def test_prediction_averages_kernel_ridge_fits_by_leave_one_out_error():
    row_count = 24
    rng = np.random.default_rng(0)
    y = (np.arange(row_count) % 3 == 0).astype(int)
    train = Samples(rng.normal(size=(row_count, 3)) + y[:, None], y, "table", ("a", "b"))
    test_x = rng.normal(size=(9, 3))
    fitted = KernelSurrogate(train)
    inputs = fitted.encode_inputs(train.x)
    weights = row_count * train.class_weights
    targets = train.targets() - 0.5

    errors = []
    predictions = []
    for matern_weight in surrogate.MATERN_WEIGHTS:
        kernel = DotProduct(1) + matern_weight * Matern(3**0.5, nu=1.5)
        gram = kernel(inputs)
        test_gram = kernel(fitted.encode_inputs(test_x), inputs)
        for ridge in surrogate.RIDGES * (1 + matern_weight / 5):
            model = KernelRidge(ridge, kernel="precomputed")
            errors.append(compute_leave_one_out_error(model, gram, targets, weights))
            predictions.append(model.fit(gram, targets, weights).predict(test_gram))
    expected = np.average(predictions, 0, np.array(errors) ** (-row_count / 4)) + 0.5
    assert fitted.predict(test_x) == pytest.approx(expected, abs=1e-3)


def test_landmarks_approximate_the_full_kernel(monkeypatch):
    x, y = make_friedman1(900, 5, noise=1, random_state=0)
    train = Samples(x[:600], y[:600, None], "table")
    approximation = KernelSurrogate(train).predict(x[600:])
    monkeypatch.setattr(surrogate, "MAX_LANDMARK_COUNT", len(train))
    expected = KernelSurrogate(train).predict(x[600:])
    assert 0 < np.std(approximation - expected) < 0.1 * np.std(y)
