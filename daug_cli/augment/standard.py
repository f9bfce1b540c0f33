"""The conventional transformations for each kind of data, applied to a whole batch at once."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
lazy import torch
lazy from torch import Generator, Tensor

from daug_cli.augment.batched_draw import allows_array_draw, build_array_draw, build_tensor_draw, convert_to_tensor
from daug_cli.augment.generator import Context, Draw
from daug_cli.augment.protocol import Augmenter, Capabilities
from daug_cli.augment.randomness import (
    RandomGenerator,
    sample_bernoulli_mask,
    sample_gaussian_noise,
    sample_row_uniforms,
)
from daug_cli.data.dataset import Kind, Samples
from daug_cli.settings import Fraction, NonNegative, Settings
lazy from daug_cli.augment.training_batch import TrainingBatch
lazy from daug_cli.operations.audio_time import compute_spectra, invert_spectra, stretch_spectra

ProperFraction = Annotated[float, Field(ge=0, lt=1)]
REFERENCE_RATE = 8000
REFERENCE_HOP_LENGTH = 64  # a window is two hops, and has the same duration at any other rate


def _build_pixel_coordinates(images: Tensor) -> Tensor:
    """Return the homogeneous coordinates of the pixel centres, (3, height · width), from -1 to 1."""
    _, height, width, _ = images.shape
    horizontal = (2 * torch.arange(width, device=images.device) + 1) / width - 1
    vertical = (2 * torch.arange(height, device=images.device) + 1) / height - 1
    return torch.stack([horizontal.repeat(height), vertical.repeat_interleave(width), images.new_ones(height * width)])


class Standard(Settings, Augmenter):
    """Affine warps for images; gain, time stretch and masks for audio; Gaussian noise for anything else."""

    noise: NonNegative = 0.25
    rotation: NonNegative = 15
    shift: ProperFraction = 0.1
    scale: ProperFraction = 0.1
    shear: Annotated[float, Field(ge=0, lt=90)] = 10
    crop: Annotated[int, Field(ge=0)] = 0
    flip: bool = False
    padding: Literal["zeros", "border", "reflection"] = "zeros"
    gain: Fraction = 0.5
    stretch: ProperFraction = 0.1
    mask: Fraction = 0.15

    @property
    def capabilities(self) -> Capabilities:
        """It transforms whole samples at any resolution."""
        return Capabilities(draws_samples=True, transforms_media=True)

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `Augmenter.fit`. Targets are kept."""

        def transform_rows(batch: Samples, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            return self._add_noise(batch.values(), train.deviation, rng), batch.y

        def transform_samples(batch: Samples, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
            values = convert_to_tensor(batch.values(), train)
            deviation = convert_to_tensor(train.deviation, train)
            return self._transform_values(values, train.kind, deviation, rng).numpy(), batch.y

        if allows_array_draw(train, context):
            return build_array_draw(train, transform_rows)
        return build_tensor_draw(train, transform_samples)

    def transform_batch(self, batch: TrainingBatch, rng: Generator) -> Tensor:
        """Return a transformed copy of every sample, of the shape of `batch.values`."""
        deviation = batch.deviation
        if batch.layout.kind in ("table", "vector"):
            deviation = deviation.expand_as(batch.values).flatten(0, 1)
        transformed = self._transform_values(batch.values.flatten(0, 1), batch.layout.kind, deviation, rng)
        return transformed.reshape(batch.values.shape)

    def _transform_values(self, values: Tensor, kind: Kind, deviation: Tensor, rng: Generator) -> Tensor:
        """Transform `values`, (rows, *sample shape). `deviation`, of each training column, scales the noise."""
        if kind == "image":
            return self.transform_images(values, rng)
        if kind == "audio":
            return self.transform_clips(values[:, None], rng, REFERENCE_RATE)[:, 0]
        return self._add_noise(values, deviation, rng)

    def _add_noise[Array: (np.ndarray, Tensor)](self, values: Array, deviation: Array, rng: RandomGenerator) -> Array:
        """Return `values`, (rows, columns), plus Gaussian noise in proportion to `deviation`, which broadcasts."""
        return values + deviation * sample_gaussian_noise(values, self.noise, rng)

    def _sample_affine_maps(self, images: Tensor, rng: Generator) -> Tensor:
        """Return maps from output to input coordinates, (rows, 2, 3), which run from -1 to 1.

        Each undoes the shift, then the scale and shear, and then the rotation.
        """
        image_count, height, width, _ = images.shape
        limits = [math.radians(self.rotation), math.radians(self.shear), self.scale, self.shift, self.shift]
        parameters = images.new_empty(5, image_count).uniform_(-1, 1, generator=rng)
        parameters = torch.stack([values * limit for values, limit in zip(parameters, limits, strict=True)])
        cos = parameters[0].cos()
        sin = parameters[0].sin()
        slant = parameters[1].tan()
        zoom = 1 + parameters[2, :, None]
        entries = [cos, (cos * slant - sin) * height / width, sin * width / height, sin * slant + cos]
        matrix = (torch.stack(entries, 1) / zoom).view(image_count, 2, 2)
        shift = 2 * parameters[3:].T
        if self.crop:
            pixel_offsets = torch.randint(
                -self.crop, self.crop + 1, (image_count, 2), generator=rng, device=images.device
            )
            shift = shift + 2 * torch.stack([pixel_offsets[:, 0] / width, pixel_offsets[:, 1] / height], 1)
        if self.flip:
            is_flipped = sample_bernoulli_mask(cos, 0.5, rng)
            matrix[:, 0] *= 1 - 2 * is_flipped.float()[:, None]
        return torch.cat([matrix, -matrix @ shift[..., None]], 2)

    def transform_images(self, images: Tensor, rng: Generator, levels: tuple[float, float] = (0, 1)) -> Tensor:
        """Return warped `images`, (rows, height, width, channels). All steps are affine, so they resample once."""
        image_count, height, width, _ = images.shape
        source_points = self._sample_affine_maps(images, rng).view(-1, 3) @ _build_pixel_coordinates(images)
        grid = source_points.view(image_count, 2, height, width).permute(0, 2, 3, 1)
        planes = images.permute(0, 3, 1, 2)
        warped = torch.nn.functional.grid_sample(planes, grid, padding_mode=self.padding, align_corners=False)
        return warped.permute(0, 2, 3, 1)

    def _sample_band_mask(self, clips: Tensor, size: int, maskable_size: int, rng: Generator) -> Tensor:
        """Return (rows, size) booleans that are false in one random band within the first `maskable_size` indices."""
        band_width = sample_row_uniforms(clips, 0, self.mask * maskable_size, rng)[:, None]
        band_start = sample_row_uniforms(clips, 0, 1, rng)[:, None] * (maskable_size - band_width)
        offsets = torch.arange(size, device=clips.device) - band_start
        return (offsets < 0) | (offsets >= band_width)

    def transform_clips(self, clips: Tensor, rng: Generator, sample_rate: int) -> Tensor:
        """Return `clips`, (rows, channels, frames), with one stretch for the batch, and a gain and two masks for each.

        The frequency mask lies below half of `REFERENCE_RATE`, the band that `daug advise` evaluates.
        """
        hop_length = max(1, round(REFERENCE_HOP_LENGTH * sample_rate / REFERENCE_RATE))
        window = torch.hann_window(2 * hop_length, device=clips.device)
        gains = sample_row_uniforms(clips, self.gain, 1, rng)
        channels = (clips * gains[:, None, None]).flatten(0, 1)
        # Frames after the last window's centre would be divided by its vanishing tail, which gives a loud click.
        channels = torch.nn.functional.pad(channels, (0, -clips.shape[2] % hop_length))
        spectra = compute_spectra(channels, window, hop_length)
        bin_count, frame_count = spectra.shape[1:]
        speed = sample_row_uniforms(clips[:1], 1 - self.stretch, 1 + self.stretch, rng)
        spectra = stretch_spectra(spectra, speed.expand(len(spectra)), frame_count)

        is_kept_bin = self._sample_band_mask(clips, bin_count, REFERENCE_HOP_LENGTH + 1, rng)
        is_kept_frame = self._sample_band_mask(clips, frame_count, frame_count, rng)
        is_kept = is_kept_bin[:, :, None] & is_kept_frame[:, None]
        masked = spectra * is_kept.repeat_interleave(clips.shape[1], 0)
        return invert_spectra(masked, window, hop_length, clips.shape[2]).reshape(clips.shape)
