"""Random holdout splits."""

import numpy as np
from sklearn.datasets import load_wine

from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import group_duplicates
from daug_cli.evaluation.splits import sample_holdout_split


def test_duplicate_rows_are_never_split_between_training_and_test():
    wine = Samples(*load_wine(return_X_y=True), "table", ("a", "b", "c"))
    samples = wine.take(np.random.default_rng(0).integers(len(wine), size=400))
    groups = group_duplicates(samples.x)
    split = sample_holdout_split(samples, groups, np.random.default_rng(0))
    assert set(groups[split.train]).isdisjoint(groups[split.test])
    assert 70 <= len(split.test) <= 90
