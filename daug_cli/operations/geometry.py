"""Geometric operations on images, (rows, channels, height, width).

Each returns affine maps, (rows, 3, 3), from output to input coordinates, in pixels from the centre. A product of maps
is resampled once.
"""

import math

import torch
from torch import Generator, Tensor

from daug_cli.operations.sampling import sample_symmetric, sample_uniform

TIE_OFFSET = 0.01  # in pixels, so that points halfway between two pixels all round in one direction


def build_affine_maps(images: Tensor, entries: dict[tuple[int, int], Tensor | float]) -> Tensor:
    """Return identity maps with `entries`, each a number or (rows,), at their indices."""
    maps = torch.eye(3, device=images.device).repeat(len(images), 1, 1)
    for (row, column), values in entries.items():
        maps[:, row, column] = values
    return maps


def build_rotation_maps(images: Tensor, angles: Tensor) -> Tensor:
    """Return the rotations by `angles`, (rows,) in radians."""
    cos = angles.cos()
    sin = angles.sin()
    return build_affine_maps(images, {(0, 0): cos, (0, 1): -sin, (1, 0): sin, (1, 1): cos})


def warp_images(images: Tensor, maps: Tensor, padding: str = "reflection") -> Tensor:
    """Return the pixels of `images` that are nearest to the coordinates that `maps` give.

    Interpolation would blur every training image and no test image, which harms classes that differ in texture.
    """
    height, width = images.shape[2:]
    x = torch.arange(width, device=images.device) - (width - 1) / 2 + TIE_OFFSET
    y = torch.arange(height, device=images.device) - (height - 1) / 2 + TIE_OFFSET
    unit_maps = torch.stack([maps[:, 0] * (2 / width), maps[:, 1] * (2 / height)], 1)[..., None, None]
    grid = (unit_maps[:, :, 0] * x + unit_maps[:, :, 2]) + unit_maps[:, :, 1] * y[:, None]
    return torch.nn.functional.grid_sample(images, grid.permute(0, 2, 3, 1), "nearest", padding, align_corners=False)


def sample_horizontal_flip(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Exchange left and right."""
    return build_affine_maps(images, {(0, 0): -1})


def sample_vertical_flip(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Exchange top and bottom."""
    return build_affine_maps(images, {(1, 1): -1})


def sample_quarter_turn(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Rotate by 90, 180 or 270 degrees."""
    turn_counts = sample_uniform(images, 1, 4, rng).floor().clamp(max=3)
    return build_rotation_maps(images, turn_counts * math.pi / 2).round()


def sample_rotation(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Rotate by up to 20 degrees, times `strength`."""
    return build_rotation_maps(images, sample_symmetric(images, math.radians(20 * strength), rng))


def sample_translation(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Shift by up to 12.5% of each side, times `strength`."""
    height, width = images.shape[2:]
    horizontal = sample_symmetric(images, 0.125 * strength * width, rng)
    vertical = sample_symmetric(images, 0.125 * strength * height, rng)
    return build_affine_maps(images, {(0, 2): horizontal, (1, 2): vertical})


def sample_zoom(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Show a central window of 0.65 to 1.15 times each side; `strength` scales the distances from 1."""
    window_sizes = sample_uniform(images, 1 - 0.35 * strength, 1 + 0.15 * strength, rng)
    return build_affine_maps(images, {(0, 0): window_sizes, (1, 1): window_sizes})


def sample_shear(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Shear along one of the axes, with a slope of up to 0.3, times `strength`."""
    slopes = sample_symmetric(images, 0.3 * strength, rng)
    is_horizontal = sample_uniform(images, 0, 1, rng) < 0.5
    return build_affine_maps(images, {(0, 1): slopes * is_horizontal, (1, 0): slopes * ~is_horizontal})


GEOMETRIC_OPERATIONS = {
    "horizontal_flip": sample_horizontal_flip,
    "vertical_flip": sample_vertical_flip,
    "quarter_turn": sample_quarter_turn,
    "rotation": sample_rotation,
    "translation": sample_translation,
    "zoom": sample_zoom,
    "shear": sample_shear,
}
