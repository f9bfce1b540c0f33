"""Classification problems for the tests of the learners."""

import numpy as np
from sklearn.preprocessing import scale

from daug_cli.data.dataset import Samples
from daug_cli.evaluation.learners.base import Problem


def make_problem(load_dataset, train_size, has_class_weights=True):
    """Return a problem on the standardised and shuffled rows of a scikit-learn data set."""
    x, y = load_dataset(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(x))
    train_x, test_x = np.split(scale(x)[order], [train_size])
    train_y = y[order][:train_size]
    weights = np.full(train_size, 1 / train_size)
    if has_class_weights:
        weights = Samples(train_x, train_y, "table", ("a", "b", "c")).class_weights
    targets = np.eye(y.max() + 1)[train_y]
    return Problem(train_x, targets, weights, test_x, is_classification=True, original_row_count=train_size, seed=0)
