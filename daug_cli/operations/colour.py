"""Operations on the colours of images, (rows, 1 or 3, height, width) in [0, 1]. None overwrites its input."""

import math

import torch
from torch import Generator, Tensor

from daug_cli.operations.sampling import BatchTransform, sample_symmetric, sample_uniform

MAX_BLUR_PIXELS = 1.5  # an image is reduced until the deviation of the blur is at most this, so any size is fast
RESAMPLING_VARIANCE = 1 / 3  # of the blur that reducing and enlarging add, in squared reduced pixels


def transform_colours(images: Tensor, transform: BatchTransform) -> Tensor:
    """Return `images` with `transform` applied to the grey or RGB channels, and not to further ones such as alpha."""
    colour_count = 3 if images.shape[1] >= 3 else 1
    if colour_count == images.shape[1]:
        return transform(images)
    return torch.cat([transform(images[:, :colour_count]), images[:, colour_count:]], 1)


def compute_luma(images: Tensor) -> Tensor:
    """Return the grey levels, (rows, 1, height, width), with the weights of ITU-R BT.601."""
    if images.shape[1] == 1:
        return images
    red, green, blue = images.split(1, 1)
    return (0.299 * red).add_(green, alpha=0.587).add_(blue, alpha=0.114)


def change_brightness_contrast(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Scale the brightness and the contrast by up to 40% each, times `strength`."""
    brightness = 1 + sample_symmetric(images, 0.4 * strength, rng).view(-1, 1, 1, 1)
    contrast = 1 + sample_symmetric(images, 0.4 * strength, rng).view(-1, 1, 1, 1)
    mean_luma = compute_luma(images.mean((2, 3), keepdim=True))
    return (images * (brightness * contrast)).add_(brightness * (1 - contrast) * mean_luma).clamp_(0, 1)


def change_hue_saturation(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Rotate colours about the grey axis by up to 25 degrees, and scale saturation by up to 40%, times `strength`."""
    if images.shape[1] == 1:
        return images
    angles = sample_symmetric(images, math.radians(25 * strength), rng).view(-1, 1, 1)
    saturations = 1 + sample_symmetric(images, 0.4 * strength, rng).view(-1, 1, 1)
    identity = torch.eye(3, device=images.device)
    cross_product = (identity.roll(1, 0) - identity.roll(-1, 0)) / math.sqrt(3)
    matrices = 1 / 3 + saturations * (angles.cos() * (identity - 1 / 3) + angles.sin() * cross_product)
    return (matrices @ images.flatten(2)).view(images.shape).clamp_(0, 1)


def convert_to_grayscale(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Replace each channel by the luma."""
    return compute_luma(images).repeat(1, images.shape[1], 1, 1)


def invert_colours(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Exchange black and white."""
    return 1 - images


def build_gaussian_filters(deviations: Tensor, size: int) -> Tensor:
    """Return the matrices, (rows, 1, size, size), that smooth an axis with `deviations`, (rows,) in pixels."""
    positions = torch.arange(size, device=deviations.device)
    z_scores = (positions - positions[:, None]) / deviations.view(-1, 1, 1, 1)
    weights = (-z_scores.square().clamp(max=40) / 2).exp()  # the limit avoids subnormal numbers, which are slow
    return weights / weights.sum(3, keepdim=True)


def blur_images(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Apply a Gaussian blur with a deviation of 1.5% to 3% of the shorter side, times `strength`."""
    height, width = images.shape[2:]
    max_deviation = 0.03 * strength * min(height, width)
    scale = min(1, MAX_BLUR_PIXELS / max_deviation)
    size = (round(scale * height), round(scale * width))
    reduced = torch.nn.functional.interpolate(images, size, mode="bilinear", antialias=True) if scale < 1 else images
    deviations = scale * sample_uniform(images, max_deviation / 2, max_deviation, rng)
    if scale < 1:
        deviations = (deviations.square() - RESAMPLING_VARIANCE).sqrt()
    blurred = build_gaussian_filters(deviations, size[0]) @ reduced @ build_gaussian_filters(deviations, size[1]).mT
    return torch.nn.functional.interpolate(blurred, (height, width), mode="bilinear") if scale < 1 else blurred


def add_pixel_noise(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Add Gaussian noise with a deviation of up to 0.1, times `strength`."""
    deviations = sample_uniform(images, 0, 0.1 * strength, rng).view(-1, 1, 1, 1)
    return torch.randn(images.shape, generator=rng, device=images.device).mul_(deviations).add_(images).clamp_(0, 1)


def cut_out_rectangle(images: Tensor, strength: float, rng: Generator | None) -> Tensor:
    """Fill with grey a rectangle of 40% of each side, times `strength`, whose centre is anywhere in the image."""
    is_inside = []
    for size in images.shape[2:]:
        positions = (torch.arange(size, device=images.device) + 0.5) / size
        is_inside.append((positions - sample_uniform(images, 0, 1, rng)[:, None]).abs() < 0.2 * strength)
    return images.masked_fill(is_inside[0][:, None, :, None] & is_inside[1][:, None, None, :], 0.5)


COLOUR_OPERATIONS = {
    "brightness_contrast": change_brightness_contrast,
    "hue_saturation": change_hue_saturation,
    "grayscale": convert_to_grayscale,
    "inversion": invert_colours,
    "blur": blur_images,
    "noise": add_pixel_noise,
    "cutout": cut_out_rectangle,
}
