"""Reading .npz and .npy files."""

from pathlib import Path

import numpy as np
import pytest

from daug_cli.core.errors import DaugError
from daug_cli.data.arrays import read_arrays


def test_read_arrays_accepts_channels_first_one_hot_and_any_letter_case():
    images = np.random.default_rng(0).integers(256, size=(6, 3, 5, 7), dtype=np.uint8)
    labels = np.arange(6) % 3
    np.savez("a.npz", X_train=images, Y_train=np.eye(3)[labels], x_Test=images[:2], Y_test=np.eye(3)[[2, 1]])
    data = read_arrays(Path("a.npz"))
    assert np.array_equal(data.train.x, images.transpose(0, 2, 3, 1))
    assert list(data.train.y) == list(labels)
    assert list(data.test.y) == [2, 1]


def test_read_arrays_takes_target_from_column_index():
    np.save("table.npy", np.arange(12).reshape(4, 3) / 2)
    assert list(read_arrays(Path("table.npy"), "-1").train.y[:, 0]) == [1, 2.5, 4, 5.5]


def test_read_arrays_rejects_pickled_objects():
    np.savez("objects.npz", x=np.array([{}]), y=[1])
    with pytest.raises(DaugError, match="Python objects"):
        read_arrays(Path("objects.npz"))
