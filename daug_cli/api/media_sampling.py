"""Applying a scheme that adapts to the sample's shape to a file at its own resolution.

Such a scheme may move pixels, so its change to a small sample cannot be added to the file as `MediaBlender` does.
"""

from pathlib import Path

import numpy as np
import torch

from daug_cli.augment.protocol import Augmenter
from daug_cli.augment.standard import REFERENCE_RATE
from daug_cli.data.audio import ClipScale, NativeClip
from daug_cli.data.directories import MediaDirectory
from daug_cli.data.images import ImageScale, NativeImage, match_channels, resize_channels
from daug_cli.data.media import read_media_file
from daug_cli.data.sample_layout import SampleLayout
from daug_cli.data.scaling import Scaler
from daug_cli.features.summaries import MAX_IMAGE_SIDE


class MediaSampler:
    """The training files of a directory, with the means by which `augmenter` expects them to be centred."""

    def __init__(self, directory: MediaDirectory, augmenter: Augmenter) -> None:
        data, self._scale = directory.drop_test_files().load_samples(MAX_IMAGE_SIDE, REFERENCE_RATE)
        self._kind = directory.kind
        self._paths = directory.train_paths
        self._augmenter = augmenter
        self._mean_sample = data.train.centre
        targets = data.train.targets()
        self._centred_targets = torch.from_numpy(targets - targets.mean(0)).float()

    def write_file(self, anchor: int, path: Path, rng: torch.Generator) -> None:
        """Save one copy of the training file with the index `anchor` as `path`, in that file's format."""
        if isinstance(self._scale, ImageScale):
            self._write_image(anchor, self._scale, path, rng)
        else:
            self._write_clip(anchor, self._scale, path, rng)

    def _sample_copy(self, values: np.ndarray, centre: np.ndarray, anchor: int, rng: torch.Generator) -> np.ndarray:
        """Return the scheme's copy of one sample, `values`, in the same shape and units."""
        scaler = Scaler(centre, np.ones((), np.float32))
        layout = SampleLayout(self._kind, np.zeros(values.shape, bool), scaler)
        x = torch.from_numpy(scaler.scale_values(values)).float().reshape(1, -1)
        new_x, _ = self._augmenter.sample(x, self._centred_targets[[anchor]], rng, layout)
        return scaler.restore_values(new_x.numpy().reshape(values.shape))

    def _write_image(self, anchor: int, scale: ImageScale, path: Path, rng: torch.Generator) -> None:
        image = read_media_file(NativeImage.read, self._paths[anchor])
        height, width, _ = image.pixels.shape
        black, white = scale.get_levels(image.mode)
        values = (image.pixels.astype(np.float32) - black) / (white - black)
        # A channel that the small samples lack, such as alpha, is centred by its mean in this file.
        centre = np.broadcast_to(values.mean((0, 1), np.float64), values.shape).astype(np.float32)
        if image.mode != "CMYK":
            colour_count = min(3, image.colour_channel_count)
            centre[..., :colour_count] = resize_channels(match_channels(self._mean_sample, colour_count), height, width)
        image.write_pixels(black + (white - black) * self._sample_copy(values, centre, anchor, rng), path)

    def _write_clip(self, anchor: int, scale: ClipScale, path: Path, rng: torch.Generator) -> None:
        clip = read_media_file(NativeClip.read, self._paths[anchor])
        full_scale = scale.get_full_scale(clip.samples)
        samples = clip.samples / full_scale
        initial_state = rng.get_state()
        for channel in samples.T if samples.size else ():
            rng.set_state(initial_state)  # so that all channels get the same change
            channel[:] = self._sample_copy(channel, np.zeros(()), anchor, rng)
        clip.write_samples(samples * full_scale, path)
