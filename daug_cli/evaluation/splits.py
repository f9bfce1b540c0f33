"""Holdout splits, cross-validation folds and test blocks. Each keeps the groups of a `SplitPlan` whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import TEST_FRACTION, Dataset, Samples
from daug_cli.data.sampling import apportion_counts, group_duplicates, subsample_stratified
from daug_cli.data.split_plan import SplitPlan, renumber_groups

FOLD_COUNT = 5
EQUAL_PERIOD_COUNT = 5
FIRST_PERIOD_FRACTION = 0.4  # of the rows, which forward folds only train on
TARGET_SCORED_ROW_COUNT = 400  # folds are repeated until about this many rows are scored
MAX_REPEAT_COUNT = 3


@dataclass(frozen=True, eq=False)
class Split:
    """Indices of training rows and of test rows, each (rows,)."""

    train: np.ndarray
    test: np.ndarray


def sample_holdout_split(samples: Samples, groups: np.ndarray, rng: np.random.Generator) -> Split:
    """Return a split that holds out `TEST_FRACTION` of each class, in whole `groups`, (rows,)."""
    _, first_rows, group_sizes = np.unique(groups, return_index=True, return_counts=True)
    group_strata = samples.strata[first_rows]
    test_size = math.ceil(TEST_FRACTION * len(samples))
    quotas = apportion_counts(np.bincount(group_strata, group_sizes), test_size)
    is_test_group = np.zeros(len(first_rows), bool)
    for stratum, quota in enumerate(quotas):
        candidates = rng.permutation(np.flatnonzero(group_strata == stratum))[:-1]  # one group always stays in training
        midpoints = np.cumsum(group_sizes[candidates]) - group_sizes[candidates] / 2
        is_test_group[candidates[midpoints <= quota]] = True
    is_test_row = is_test_group[groups]
    if not is_test_row.any():
        raise DaugError(f"{len(first_rows)} distinct rows are too few to hold out a test set; give at least 3 a class")
    return Split(np.flatnonzero(~is_test_row), np.flatnonzero(is_test_row))


class HoldoutSplitter:
    """Splits of a data set: its official one if it has test samples, and otherwise random ones."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.test_samples = data.test or data.train  # what `Split.test` indexes
        self._groups = None
        if data.test is None:
            self._groups = data.split.groups if data.split else group_duplicates(data.train.x)

    def sample_split(self, rng: np.random.Generator) -> Split:
        """Return indices into `data.train` and into `test_samples`."""
        if self._groups is None:
            return Split(np.arange(len(self.data.train)), np.arange(len(self.test_samples)))
        return sample_holdout_split(self.data.train, self._groups, rng)

    def take_samples(self, split: Split) -> tuple[Samples, Samples]:
        """Return the training and test samples of `split`, with missing values imputed from the training rows."""
        train = self.data.train
        test = self.test_samples
        if self._groups is not None:  # an official split is not copied
            train = train.take(split.train)
            test = test.take(split.test)
        return train.impute_missing_values(), test.impute_missing_values(train)


def assign_equal_periods(plan: SplitPlan) -> np.ndarray:
    """Return each row's period, (rows,), among `EQUAL_PERIOD_COUNT` periods of about equal row count."""
    fractions = np.arange(1, EQUAL_PERIOD_COUNT) / EQUAL_PERIOD_COUNT
    return renumber_groups(plan.cut_periods(fractions))


class CrossValidator:
    """Repeated stratified group k-fold, or expanding-window folds for a `time` plan.

    `groups`, (rows,), are the units that are held out. Under `time` they are periods, and period 0 is never scored.
    scikit-learn's `StratifiedGroupKFold` loops over the groups in Python, and `TimeSeriesSplit` separates equal times.
    """

    def __init__(self, plan: SplitPlan, strata: np.ndarray) -> None:
        self.plan = plan
        self.strata = strata
        self.is_forward = plan.kind == "time"
        self.groups = plan.groups
        if self.is_forward:
            fractions = np.linspace(FIRST_PERIOD_FRACTION, 1, FOLD_COUNT, endpoint=False)
            self.groups = renumber_groups(plan.cut_periods(fractions))
        self.group_count = int(self.groups.max()) + 1
        self.scored_group_count = self.group_count - 1 if self.is_forward else self.group_count

    def assign_folds(self, rng: np.random.Generator, fold_count: int = FOLD_COUNT) -> np.ndarray:
        """Return each row's fold, (rows,). Groups are assigned round-robin, by class and then by decreasing size."""
        if self.is_forward:
            return self.groups % fold_count
        _, first_rows, group_sizes = np.unique(self.groups, return_index=True, return_counts=True)
        size_ranks = -np.log2(group_sizes).round()
        order = np.lexsort((rng.random(len(first_rows)), size_ranks, self.strata[first_rows]))
        group_folds = order.argsort() % fold_count
        return group_folds[self.groups]

    def _iterate_full_splits(self, seed: int) -> Iterator[tuple[Split, np.random.Generator]]:
        if self.is_forward:
            for period in range(1, self.group_count):
                split = Split(np.flatnonzero(self.groups < period), np.flatnonzero(self.groups == period))
                yield split, create_numpy_rng(seed, "folds", period)
            return
        repeat_count = np.clip(round(TARGET_SCORED_ROW_COUNT / len(self.groups)), 1, MAX_REPEAT_COUNT)
        for repeat in range(repeat_count):
            rng = create_numpy_rng(seed, "folds", repeat)
            folds = self.assign_folds(rng)
            for fold in range(FOLD_COUNT):
                yield Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)), rng

    def iterate_splits(self, seed: int, train_fraction: float = 1.0) -> Iterator[Split]:
        """Yield every fold's split. A `train_fraction` below 1 subsamples the training rows, for a learning curve."""
        for split, rng in self._iterate_full_splits(seed):
            if train_fraction >= 1:
                yield split
                continue
            train_size = max(2, round(train_fraction * len(split.train)))
            selected = subsample_stratified(self.strata[split.train], train_size, rng)
            yield Split(split.train[selected], split.test)
