"""The new rows of `PNL` preserve the structure of the real rows, with and without guided perturbation."""

import numpy as np
import pytest

from daug_cli import PNL
from tests.augment.allometric_table import make_allometric_table


def draw_new_rows(x, y):
    task = "regression" if y.dtype.kind == "f" else "classification"
    resampled_x, resampled_y = PNL(n_samples=600, random_state=0, task=task).fit_resample(x, y)
    return resampled_x[len(x) :], resampled_y[len(x) :]


@pytest.mark.parametrize("row_count", [150, 600])
def test_concentric_classes_keep_their_labels(row_count):
    rng = np.random.default_rng(0)
    y = np.arange(row_count) % 2
    angles = rng.uniform(0, 2 * np.pi, row_count)
    radii = 1 - y / 2 + rng.normal(0, 0.03, row_count)
    x = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    new_x, new_y = draw_new_rows(x, y)
    assert np.array_equal(np.linalg.norm(new_x, axis=1) < 0.75, new_y == 1)


@pytest.mark.parametrize("row_count", [200, 600])
def test_new_targets_follow_a_sinusoid(row_count):
    x = np.random.default_rng(0).uniform(0, 10, (row_count, 2))
    new_x, new_y = draw_new_rows(x, np.sin(x[:, 0]) + np.cos(x[:, 1]))
    assert np.var(new_y - np.sin(new_x[:, 0]) - np.cos(new_x[:, 1])) < 0.03 * np.var(new_y)


@pytest.mark.parametrize("row_count", [100, 600])
def test_single_column_keeps_its_quantiles(row_count):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, (row_count, 1))
    new_x, new_y = draw_new_rows(x, 2 * x[:, 0] + rng.normal(size=row_count))
    levels = [0.05, 0.5, 0.95]
    assert np.quantile(new_x, levels) == pytest.approx(np.quantile(x, levels), abs=5)
    assert np.std(new_y - 2 * new_x[:, 0]) < 1.5


def test_three_rows_of_one_column_keep_their_range():
    new_x, _ = draw_new_rows(np.array([[1.5], [2.5], [4]]), np.array([0.1, 0.5, 0.9]))
    assert new_x.min() == 1.5
    assert new_x.max() == 4


@pytest.mark.parametrize("is_classification", [False, True])
def test_defaults_preserve_correlations_and_deviations(is_classification):
    x = make_allometric_table()
    y = x.pop("y").to_numpy()
    new_x, _ = draw_new_rows(x, (y > 10).astype(int) if is_classification else y)
    correlation_changes = abs(new_x.corr() - x.corr()).to_numpy()
    assert correlation_changes[:3, :3].max() < 0.02
    assert correlation_changes.max() < 0.15
    assert (new_x.std() / x.std()).to_numpy() == pytest.approx(1, abs=0.15)
