"""A four-convolution classifier for images and for clips' spectrograms, and its input layers."""

from functools import cache
from itertools import pairwise

import torch
from torch import Tensor, nn
lazy from torchaudio.transforms import MelSpectrogram

CHANNEL_COUNTS = (16, 32, 64, 128)
MEL_BAND_COUNT = 32
WINDOW_SECONDS = 0.032
POWER_FLOOR = 1e-6


def resize_images(images: Tensor, height: int, width: int) -> Tensor:
    """Return `images`, (rows, channels, any height, any width), resized with antialiasing."""
    if images.shape[2:] == (height, width):
        return images
    return nn.functional.interpolate(images, (height, width), mode="bilinear", antialias=True)


@cache
def _build_mel_transform(sample_rate: int, device: torch.device) -> nn.Module:
    window_length = max(4 * MEL_BAND_COUNT, round(WINDOW_SECONDS * sample_rate))
    with torch.inference_mode(False):
        return MelSpectrogram(sample_rate, window_length, n_mels=MEL_BAND_COUNT, pad_mode="constant").to(device)


def compute_log_mel_spectrograms(clips: Tensor, sample_rate: int) -> Tensor:
    """Return the log power, (rows, 1, bands, windows), of `clips`, (rows, 1, frames)."""
    return (_build_mel_transform(sample_rate, clips.device)(clips) + POWER_FLOOR).log()


class SmallCnn(nn.Module):
    """A network from images, (rows, channels, height, width), or given `sample_rate` from clips, (rows, 1, frames)."""

    def __init__(self, channel_count: int, class_count: int, sample_rate: int | None = None) -> None:
        super().__init__()
        self._sample_rate = sample_rate
        layers: list[nn.Module] = []
        for input_count, output_count in pairwise([channel_count, *CHANNEL_COUNTS]):
            layers.append(nn.Conv2d(input_count, output_count, kernel_size=3, padding=1, bias=False))
            if output_count != CHANNEL_COUNTS[-1]:
                layers.append(nn.MaxPool2d(2, ceil_mode=True))  # the next two layers then have a quarter of the inputs
            layers += [nn.BatchNorm2d(output_count), nn.ReLU(inplace=True)]
        self.layers = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.head = nn.Linear(CHANNEL_COUNTS[-1], class_count)

    def forward(self, batch: Tensor) -> Tensor:
        """Return the logits, (rows, classes)."""
        if self._sample_rate:
            spectrograms = compute_log_mel_spectrograms(batch, self._sample_rate)
            planes = spectrograms - spectrograms.mean((2, 3), keepdim=True)
        else:
            planes = batch - 0.5
        return self.head(self.layers(planes.contiguous(memory_format=torch.channels_last)).mean((2, 3)))
