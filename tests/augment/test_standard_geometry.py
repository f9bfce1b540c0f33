"""The standard transformations at zero strength, and the geometry of their rotations."""

import numpy as np
import pytest
import torch

from daug_cli.augment.standard import REFERENCE_RATE, Standard

IDENTITY_SCHEME = Standard(rotation=0, shift=0, scale=0, shear=0, gain=1, stretch=0, mask=0)


@pytest.fixture
def rng():
    return torch.Generator().manual_seed(0)


def test_zero_strength_preserves_images(rng):
    images = torch.rand(3, 9, 14, 3, generator=rng)
    assert IDENTITY_SCHEME.transform_images(images, rng).numpy() == pytest.approx(images.numpy(), abs=2e-3)


def test_zero_strength_preserves_clips(rng):
    clips = torch.randn(3, 1, 1000, generator=rng)
    transformed = IDENTITY_SCHEME.transform_clips(clips, rng, REFERENCE_RATE)
    assert transformed.numpy() == pytest.approx(clips.numpy(), abs=2e-3)


def test_rotation_preserves_radius_and_reaches_angle_limit(rng):
    centre_row = 20
    centre_column = 30
    radius = 15
    max_degrees = 15
    image_shape = (2 * centre_row + 1, 2 * centre_column + 1)
    impulses = torch.zeros(300, *image_shape, 1)
    impulses[:, centre_row, centre_column + radius] = 1

    scheme = IDENTITY_SCHEME.model_copy(update={"rotation": max_degrees})
    rotated = scheme.transform_images(impulses, rng)[..., 0].numpy()
    row_indices, column_indices = np.indices(image_shape)
    masses = rotated.sum((1, 2))
    row_offsets = (rotated * row_indices).sum((1, 2)) / masses - centre_row
    column_offsets = (rotated * column_indices).sum((1, 2)) / masses - centre_column
    degrees = np.degrees(np.arctan2(row_offsets, column_offsets))
    assert np.hypot(row_offsets, column_offsets) == pytest.approx(radius, abs=0.15)
    assert abs(degrees).max() == pytest.approx(max_degrees, abs=0.7)
