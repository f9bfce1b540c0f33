"""TrivialAugment (Müller and Hutter, 2021): one of 14 operations for each image, at a uniformly random magnitude.

The ranges are those of torchvision's `TrivialAugmentWide`. Its translation of up to 32 pixels is taken at a side of
224, as a fraction, so that the result does not depend on the resolution.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Generator, Tensor

from daug_cli.operations.colour import compute_luma, transform_colours
from daug_cli.operations.geometry import build_affine_maps, build_rotation_maps, warp_images
from daug_cli.operations.sampling import BatchTransform, apply_random_transform, sample_symmetric

MAX_SLOPE = 0.99
MAX_SHIFT_FRACTION = 32 / 224
MAX_ANGLE = math.radians(135)
MAX_FACTOR_CHANGE = 0.99
MAX_DROPPED_BIT_COUNT = 6


def list_trivial_warps(sample_magnitudes: BatchTransform) -> list[BatchTransform]:
    """Return the geometric operations. `sample_magnitudes` gives a signed value of at most 1 for each image."""

    def change_entry(index: tuple[int, int], limit: float, images: Tensor) -> Tensor:
        unit = images.shape[3 - index[0]] if index[1] == 2 else 1  # the last column is in pixels
        maps = build_affine_maps(images, {index: limit * unit * sample_magnitudes(images)})
        return warp_images(images, maps, "zeros")

    def rotate_images(images: Tensor) -> Tensor:
        return warp_images(images, build_rotation_maps(images, MAX_ANGLE * sample_magnitudes(images)), "zeros")

    limits = {(0, 1): MAX_SLOPE, (1, 0): MAX_SLOPE, (0, 2): MAX_SHIFT_FRACTION, (1, 2): MAX_SHIFT_FRACTION}
    return [rotate_images, *(partial(change_entry, index, limit) for index, limit in limits.items())]


def smooth_interior(images: Tensor) -> Tensor:
    """Return `images` under PIL's 3×3 smoothing filter. torchvision's version copies its kernel from the host."""
    smoothed = images.clone()
    if min(images.shape[2:]) >= 3:
        neighbourhood_sums = 9 * torch.nn.functional.avg_pool2d(images, 3, stride=1)
        smoothed[..., 1:-1, 1:-1] = (neighbourhood_sums + 4 * images[..., 1:-1, 1:-1]) / 13
    return smoothed


def list_trivial_colour_changes(sample_magnitudes: BatchTransform) -> list[BatchTransform]:
    """Return the operations on grey or RGB channels. `sample_magnitudes` is as in `list_trivial_warps`."""
    from torchvision.transforms.v2 import functional  # its import takes a second, which other policies avoid

    def scale_difference(compute_reference: BatchTransform, images: Tensor) -> Tensor:
        changes = MAX_FACTOR_CHANGE * sample_magnitudes(images).view(-1, 1, 1, 1)
        return (images + changes * (images - compute_reference(images))).clamp_(0, 1)

    def posterize_images(images: Tensor) -> Tensor:
        step_sizes = 2 ** (MAX_DROPPED_BIT_COUNT * sample_magnitudes(images).abs()).round().view(-1, 1, 1, 1)
        return ((255 * images).round() / step_sizes).floor() * step_sizes / 255

    def solarize_images(images: Tensor) -> Tensor:
        thresholds = 1 - sample_magnitudes(images).abs().view(-1, 1, 1, 1)
        return torch.where(images >= thresholds, 1 - images, images)

    def stretch_contrast(images: Tensor) -> Tensor:
        minima = images.amin((2, 3), keepdim=True)
        ranges = images.amax((2, 3), keepdim=True) - minima
        return torch.where(ranges > 0, (images - minima) / ranges, images)

    references: list[Callable[[Tensor], Tensor]] = [
        torch.zeros_like,  # brightness
        compute_luma,  # saturation
        lambda images: compute_luma(images.mean((2, 3), keepdim=True)),  # contrast
        smooth_interior,  # sharpness
    ]
    scalings = [partial(scale_difference, reference) for reference in references]
    return [*scalings, posterize_images, solarize_images, stretch_contrast, functional.equalize]


def apply_trivial_augment(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Return `images`, (rows, channels, height, width) in [0, 1], each under one random operation or unchanged."""
    sample_magnitudes = partial(sample_symmetric, limit=strength, rng=rng)
    colour_changes = [
        partial(transform_colours, transform=transform) for transform in list_trivial_colour_changes(sample_magnitudes)
    ]
    return apply_random_transform(images, [torch.clone, *list_trivial_warps(sample_magnitudes), *colour_changes], rng)
