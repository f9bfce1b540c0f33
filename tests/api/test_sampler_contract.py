"""`PNL` as an imbalanced-learn sampler: the library's checks, containers, value ranges and errors."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import parametrize_with_checks
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from daug_cli import PNL
from daug_cli.core.errors import DaugError

ROW_COUNT = 25
NEW_ROW_COUNT = 30


def parametrise_with_check_list(estimators):
    """Return imbalanced-learn's mark with its generator of checks as a list, since pytest deprecates generators."""
    mark = parametrize_with_checks(estimators)
    argument_names, argument_values = mark.args
    return pytest.mark.parametrize(argument_names, list(argument_values), **mark.kwargs)


def make_irregular_table(column_count, seed):
    """Return (ROW_COUNT, column_count) values with widely different scales, 30% zeros, and constant columns."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(ROW_COUNT, column_count))
    x *= 10.0 ** rng.integers(-9, 9, column_count)
    x *= rng.random(x.shape) > 0.3
    x[:, 1::5] = -3
    return x


@pytest.fixture
def wine():
    """Return the wine data as a DataFrame of inputs and a Series of classes."""
    return load_wine(return_X_y=True, as_frame=True)


@pytest.fixture
def small_table():
    """Return inputs, (52, 7), and the labels of four imbalanced classes, (52,)."""
    y = np.repeat(range(4), [40, 9, 2, 1])
    return np.random.default_rng(0).normal(size=(len(y), 7)), y


@parametrise_with_check_list([PNL(random_state=0)])
def test_imbalanced_learns_checks(estimator, check):
    check(estimator)


@given(st.integers(1, 41), st.integers(0, 99), st.sampled_from([{}, {"scaling": "global", "decoder": "neighbor_mean"}]))
def test_new_table_rows_are_within_column_ranges(column_count, seed, settings):
    x = make_irregular_table(column_count, seed)
    sampler = PNL(n_samples=NEW_ROW_COUNT, random_state=0, **settings)
    resampled, _ = sampler.fit_resample(x, np.arange(ROW_COUNT) % 2)

    assert len(resampled) == ROW_COUNT + NEW_ROW_COUNT
    assert np.array_equal(resampled[:ROW_COUNT], x)
    assert (resampled >= x.min(0)).all()
    assert (resampled <= x.max(0)).all()


# With its default for tables, k=1, `neighbor_mean` decodes to a training row by definition.
@pytest.mark.parametrize("settings", [{}, {"scaling": "global", "decoder": "neighbor_mean", "k": 2}])
@pytest.mark.parametrize("column_count", [3, 4, 8, 41])
def test_no_new_row_with_continuous_value_copies_training_row(column_count, settings):
    x = make_irregular_table(column_count, seed=0)
    sampler = PNL(n_samples=NEW_ROW_COUNT, random_state=0, **settings)
    resampled, _ = sampler.fit_resample(x, np.arange(ROW_COUNT) % 2)
    new_rows = resampled[ROW_COUNT:]

    # A row that consists of zeros, which are a point mass, and of clipped values can equal a training row by chance.
    is_continuous = (new_rows != 0) & (new_rows > x.min(0)) & (new_rows < x.max(0))
    continuous_rows = new_rows[is_continuous.any(1)]
    assert len(continuous_rows) > NEW_ROW_COUNT / 2
    is_copy = (continuous_rows[:, None] == x).all(2).any(1)
    assert not is_copy.any()


def test_images_keep_shape_and_dtype():
    images = np.random.default_rng(0).integers(256, size=(12, 11, 6, 3), dtype=np.uint8)
    resampled, labels = PNL(random_state=0).fit_resample(images, [0] * 8 + [1] * 4)
    assert resampled.shape == (16, 11, 6, 3)
    assert resampled.dtype == np.uint8
    assert list(labels[12:]) == [1] * 4


def test_sampling_strategy_sets_class_sizes_and_keeps_original_rows(wine):
    x, y = wine
    x["count"] = 2**60 + np.arange(len(x))  # float64 cannot represent these
    resampled, labels = PNL(sampling_strategy={2: 100}, random_state=0).fit_resample(x, y)
    assert resampled[: len(x)].equals(x)
    assert labels.value_counts().to_dict() == {2: 100, 1: 71, 0: 59}


def test_sampler_works_in_cross_validated_pipeline(wine):
    x, y = wine
    pipeline = make_pipeline(PNL(random_state=0), GaussianNB())
    assert cross_val_score(pipeline, x, y).mean() > 0.9


def test_regression_keeps_pandas_containers(wine):
    x, _ = wine
    resampled, targets = PNL(task="regression", n_samples=5).fit_resample(x.drop(columns="alcohol"), x.alcohol)
    assert isinstance(resampled, pd.DataFrame)
    assert targets.name == "alcohol"
    assert len(targets) == len(x) + 5


def test_invalid_shape_error_names_setting(small_table):
    with pytest.raises(DaugError, match=r"shape=\[2, 2\] has 4 cells"):
        PNL(shape=(2, 2)).fit_resample(*small_table)


def test_unknown_class_error_names_class(small_table):
    with pytest.raises(ValueError, match=r"\{9\} target class"):
        PNL(sampling_strategy={9: 50}).fit_resample(*small_table)


def test_infinite_value_error_names_row(small_table):
    x, y = small_table
    x[17, 2] = np.inf
    with pytest.raises(DaugError, match="row 17 of X"):
        PNL().fit_resample(x, y)
