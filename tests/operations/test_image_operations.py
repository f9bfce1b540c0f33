"""Image operations against torchvision and SciPy, and the probabilities of a policy's steps."""

import math

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter
from torchvision.transforms.v2 import functional

from daug_cli.operations import colour, geometry, trivial_augment
from daug_cli.operations.audio_policy import AUDIO_OPERATIONS
from daug_cli.operations.image_policy import apply_image_policy
from daug_cli.operations.policy import OPERATIONS, build_policy
from daug_cli.operations.sampling import apply_random_transform, transform_random_rows


def make_images(row_count=4, channel_count=3, height=16, width=16):
    return torch.rand((row_count, channel_count, height, width), generator=torch.Generator().manual_seed(0))


def apply_steps(images, *names, strength=1.0, seed=0):
    steps = [{"operation": name, "probability": 1.0, "strength": strength} for name in names]
    return apply_image_policy(images, steps, torch.Generator().manual_seed(seed))


def test_every_listed_operation_is_implemented():
    assert set(OPERATIONS["image"]) == {*geometry.GEOMETRIC_OPERATIONS, *colour.COLOUR_OPERATIONS, "trivial_augment"}
    assert set(OPERATIONS["audio"]) == set(AUDIO_OPERATIONS)


@pytest.mark.parametrize("name", OPERATIONS["image"])
@pytest.mark.parametrize("shape", [(1, 3, 70, 90), (20, 1, 9, 5), (20, 4, 8, 8), (2, 2, 1, 1)])
def test_operation_keeps_shape_range_and_input(name, shape):
    images = make_images(*shape)
    result = apply_steps(images, name, strength=OPERATIONS["image"][name].max_strength)
    assert result.shape == images.shape
    assert -1e-6 <= result.min() <= result.max() <= 1 + 1e-6
    assert torch.equal(images, make_images(*shape))
    if shape[1] == 4 and name in colour.COLOUR_OPERATIONS:
        assert torch.equal(result[:, 3], images[:, 3])


def test_flips_and_quarter_turns_are_exact():
    images = make_images(60)
    assert torch.allclose(apply_steps(images, "horizontal_flip"), images.flip(3), atol=1e-5)
    assert torch.allclose(apply_steps(images[..., :9], "vertical_flip"), images[..., :9].flip(2), atol=1e-5)
    turned = apply_steps(images, "quarter_turn")
    matches = torch.stack([(turned - images.rot90(count, (2, 3))).abs().amax((1, 2, 3)) < 1e-5 for count in range(4)])
    assert (matches.sum(0) == 1).all()
    assert matches.any(1).tolist() == [False, True, True, True]


def test_rotation_of_a_rectangle_matches_torchvision():
    images = make_images(2, height=20, width=31)
    maps = geometry.build_rotation_maps(images, torch.full((2,), math.radians(17)))
    expected = functional.rotate(images, 17)
    is_equal = geometry.warp_images(images, maps, "zeros") == expected
    assert is_equal.float().mean() > 1 - 4 * geometry.TIE_OFFSET  # the others are that close to a tie


def test_geometric_steps_apply_in_order():
    images = make_images(8)
    composed = apply_steps(images, "horizontal_flip", "translation")
    rng = torch.Generator().manual_seed(0)
    flipped = apply_image_policy(images, [{"operation": "horizontal_flip", "probability": 1, "strength": 1}], rng)
    expected = apply_image_policy(flipped, [{"operation": "translation", "probability": 1, "strength": 1}], rng)
    assert torch.allclose(composed, expected, atol=1e-4)


@pytest.mark.parametrize(("side", "tolerance"), [(40, 1e-3), (200, 0.03)])
def test_blur_is_gaussian(monkeypatch, side, tolerance):
    monkeypatch.setattr(colour, "sample_uniform", lambda batch, low, high, rng: torch.full((len(batch),), high))
    images = torch.nn.functional.interpolate(make_images(1, 1, 10, 10), side)
    expected = gaussian_filter(images[0, 0].numpy(), 0.03 * side)
    interior = (slice(side // 5, -side // 5),) * 2
    assert np.allclose(apply_steps(images, "blur")[0, 0][interior], expected[interior], atol=tolerance)


def test_colour_operations_keep_what_they_should():
    grey = make_images(channel_count=1).repeat(1, 3, 1, 1)
    assert torch.allclose(apply_steps(grey, "hue_saturation"), grey, atol=1e-5)
    images = make_images()
    assert torch.allclose(apply_steps(images, "grayscale"), functional.rgb_to_grayscale(images, 3), atol=1e-3)
    masked_fractions = (apply_steps(make_images(50, height=40, width=40), "cutout") == 0.5).float().mean((1, 2, 3))
    assert 0.04 <= masked_fractions.min() < masked_fractions.max() == pytest.approx(0.16)


def test_trivial_augment_colour_changes_match_torchvision():
    images = (make_images() * 200).round() / 255
    transforms = trivial_augment.list_trivial_colour_changes(lambda batch: torch.full((len(batch),), -0.5))
    adjustments = ("adjust_brightness", "adjust_saturation", "adjust_contrast", "adjust_sharpness")
    expected = [getattr(functional, name)(images, 1 - 0.495) for name in adjustments]
    expected.append(functional.posterize((255 * images).round().byte(), 5) / 255)
    expected += [functional.solarize(images, 0.5), functional.autocontrast(images), functional.equalize(images)]
    for transform, expected_images in zip(transforms, expected, strict=True):
        assert torch.allclose(transform(images), expected_images, atol=1e-3)


@pytest.mark.parametrize("row_count", [1, 2, 7])
def test_each_row_is_transformed_with_the_stated_probability(row_count):
    rng = torch.Generator().manual_seed(0)
    draws = torch.stack([transform_random_rows(torch.zeros(row_count, 1), 0.3, torch.cos, rng) for _ in range(2000)])
    assert torch.allclose(draws.mean(0), torch.tensor(0.3), atol=0.035)


@pytest.mark.parametrize("row_count", [1, 2, 7])
def test_each_row_gets_a_uniformly_chosen_transform(row_count):
    rng = torch.Generator().manual_seed(0)
    rows = 10 * torch.arange(row_count)
    transforms = [lambda batch, offset=offset: batch + offset for offset in range(3)]
    choices = torch.stack([apply_random_transform(rows, transforms, rng) - rows for _ in range(2000)])
    frequencies = torch.nn.functional.one_hot(choices, 3).float().mean(0)
    assert torch.allclose(frequencies, torch.tensor(1 / 3), atol=0.035)


def test_a_batch_needs_no_values_on_the_host():
    """Meta tensors have shapes and no values, so any synchronisation raises an error."""
    images = torch.empty((32, 3, 16, 16), device="meta")
    assert apply_image_policy(images, build_policy("image", list(OPERATIONS["image"]))).shape == images.shape
