"""Generated samples for the tests of `advise`."""

import numpy as np

from daug_cli.data.dataset import Samples

CLASS_NAMES = tuple("abcdef")


def make_gaussian_classes(row_count, feature_count, seed=0):
    """Return Gaussian classes. In many dimensions, blending within a class reduces the noise of k-NN's neighbours."""
    y = np.arange(row_count) % len(CLASS_NAMES)
    class_means = 2.6 * np.eye(len(CLASS_NAMES), feature_count)
    x = class_means[y] + np.random.default_rng(seed).normal(size=(row_count, feature_count))
    return Samples(x, y, "table", CLASS_NAMES)
