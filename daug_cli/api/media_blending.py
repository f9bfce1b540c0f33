"""Transferring a scheme's result from the small samples that `advise` evaluates to the files at their own size.

A new sample is decomposed into a blend of its parents, which is repeated on their files, and a residual, which is
resampled to the anchor's size.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from daug_cli.augment.standard import REFERENCE_RATE
from daug_cli.data.audio import ClipScale, NativeClip, resample_clip
from daug_cli.data.directories import MediaDirectory
from daug_cli.data.images import ImageScale, NativeImage, match_channels, resize_channels
from daug_cli.data.media import read_media_file
from daug_cli.features.summaries import MAX_IMAGE_SIDE

MIN_BLEND_WEIGHT = 1e-4


@dataclass(frozen=True, eq=False)
class _Blend:
    """A new sample as its anchor, plus weighted differences to other training samples, plus a residual."""

    anchor: int
    partner_weights: dict[int, float]
    residual: np.ndarray  # of the sample's shape


def _pad_or_trim(samples: np.ndarray, frame_count: int) -> np.ndarray:
    """Return `samples`, (frames, channels), with `frame_count` frames."""
    padding = max(0, frame_count - len(samples))
    return np.pad(samples[:frame_count], ((0, padding), (0, 0)))


class MediaBlender:
    """The training files of a directory, with their small samples as `train`."""

    def __init__(self, directory: MediaDirectory) -> None:
        data, self._scale = directory.drop_test_files().load_samples(MAX_IMAGE_SIDE, REFERENCE_RATE)
        self.train = data.train
        self._paths = directory.train_paths

    def write_file(self, sample: np.ndarray, parents: np.ndarray, path: Path) -> None:
        """Save `sample`, of the shape of one of `train`, in the format of its anchor, the first of `parents`."""
        blend = self._decompose_sample(sample, parents)
        if isinstance(self._scale, ImageScale):
            self._write_image(blend, self._scale, path)
        else:
            self._write_clip(blend, self._scale, path)

    def _decompose_sample(self, sample: np.ndarray, parents: np.ndarray) -> _Blend:
        anchor, *partners = (parent for parent in dict.fromkeys(parents.tolist()) if parent >= 0)
        values = self.train.take(np.array([anchor, *partners])).values()
        differences = values[1:] - values[0]
        design = differences.reshape(len(partners), sample.size).T
        weights = np.linalg.lstsq(design, (sample - values[0]).ravel(), rcond=1e-6)[0]
        residual = sample - values[0] - np.tensordot(weights, differences, 1)
        partner_weights = {
            partner: weight for partner, weight in zip(partners, weights, strict=True) if abs(weight) > MIN_BLEND_WEIGHT
        }
        return _Blend(anchor, partner_weights, residual)

    def _write_image(self, blend: _Blend, scale: ImageScale, path: Path) -> None:
        image = read_media_file(NativeImage.read, self._paths[blend.anchor])
        height, width, channel_count = image.pixels.shape
        original = image.pixels.astype(np.float32)
        values = original.copy()
        residual = blend.residual
        for index, weight in blend.partner_weights.items():
            partner = read_media_file(NativeImage.read, self._paths[index])
            if partner.mode == image.mode and partner.pixels.shape[2] == channel_count:
                values += weight * (resize_channels(partner.pixels, height, width) - original)
            else:  # its channels have another meaning, so only its small sample is blended in
                anchor_values, partner_values = self.train.take(np.array([blend.anchor, index])).values()
                residual = residual + weight * (partner_values - anchor_values)
        black, white = scale.get_levels(image.mode)
        value_range = black - white if image.mode == "CMYK" else white - black
        colour_count = min(3, image.colour_channel_count)
        enlarged_residual = resize_channels(match_channels(residual, colour_count), height, width)
        values[..., :colour_count] += value_range * enlarged_residual
        image.write_pixels(values, path)

    def _write_clip(self, blend: _Blend, scale: ClipScale, path: Path) -> None:
        clip = read_media_file(NativeClip.read, self._paths[blend.anchor])
        frame_count, channel_count = clip.samples.shape
        full_scale = scale.get_full_scale(clip.samples)
        original = clip.samples / full_scale
        values = original + _pad_or_trim(resample_clip(blend.residual[:, None], scale.rate, clip.rate), frame_count)
        for index, weight in blend.partner_weights.items():
            partner = read_media_file(NativeClip.read, self._paths[index])
            samples = partner.samples
            if samples.shape[1] != channel_count:
                samples = samples.mean(1)[:, None]
            samples = resample_clip(samples / scale.get_full_scale(partner.samples), partner.rate, clip.rate)
            values += weight * (_pad_or_trim(samples, frame_count) - original)
        clip.write_samples(values * full_scale, path)
