"""Grouping rows that are copies of each other up to noise."""

from pathlib import Path

import numpy as np
import pytest

from daug_cli.data.dataset import Samples
from daug_cli.data.file import File
from daug_cli.data.splits.near_duplicates import group_near_duplicates
from tests.data.media_files import write_digit_directory


@pytest.mark.parametrize("copy_count", [2, 5])
@pytest.mark.parametrize("feature_count", [4, 300])
def test_noisy_copies_share_a_group(feature_count, copy_count):
    rng = np.random.default_rng(0)
    original_indices = np.arange(100 * copy_count) % 100
    originals = rng.normal(size=(100, feature_count))
    x = originals[original_indices] + 0.005 * rng.normal(size=(len(original_indices), feature_count))
    groups = group_near_duplicates(Samples(x, original_indices % 2, "table", ("a", "b")))
    assert np.array_equal(groups, original_indices)


@pytest.mark.parametrize("feature_count", [1, 2, 10])
def test_dense_rows_are_not_chained_into_groups(feature_count):
    x = np.random.default_rng(0).random((3000, feature_count))
    groups = group_near_duplicates(Samples(x, x[:, :1], "table"))
    assert groups.max() > 2950


def test_well_separated_classes_are_not_near_duplicates():
    y = np.arange(48) % 6
    x = 50 * np.eye(6, 10)[y] + np.random.default_rng(0).normal(size=(48, 10))
    groups = group_near_duplicates(Samples(x[:, :6], y, "table", tuple("abcdef")))
    assert np.array_equal(groups, np.arange(48))


def test_png_and_jpeg_of_one_image_share_a_group():
    directory = write_digit_directory("{:03}".format, suffixes=("png", "jpg"))
    plan = File(path=directory).load(Path(), 0).split
    assert np.array_equal(plan.groups[::2], plan.groups[1::2])
    assert plan.group_count > 110
