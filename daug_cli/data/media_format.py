"""The conversion between samples in original units and the batches that operations and encoders take."""

from dataclasses import dataclass

import numpy as np
lazy import torch
lazy from torch import Tensor

from daug_cli.data.dataset import Kind, Samples

DEFAULT_SAMPLE_RATE = 8000  # of clips from a source that states none


@dataclass(frozen=True)
class MediaFormat:
    """A batch is float32: images are (rows, channels, height, width) in [0, 1], and clips are (rows, 1, frames)."""

    kind: Kind
    black: float = 0.0
    white: float = 1.0
    sample_rate: int = DEFAULT_SAMPLE_RATE

    @staticmethod
    def from_samples(samples: Samples) -> MediaFormat:
        """Return the format of `samples`. If pixels exceed [0, 1], their extremes are black and white."""
        if samples.kind == "image" and samples.x.dtype != np.uint8:
            minimum, maximum = map(float, samples.observed_range)
            if minimum < maximum and (minimum < 0 or maximum > 1):
                return MediaFormat("image", minimum, maximum)
        return MediaFormat(samples.kind, sample_rate=samples.sample_rate or DEFAULT_SAMPLE_RATE)

    def convert_to_batch(self, values: Tensor) -> Tensor:
        """Return the batch for `values`, (rows, *sample shape). It may be a view."""
        if self.kind != "image":
            return values[:, None].float()
        if (self.black, self.white) != (0, 1):
            values = (values - self.black) / (self.white - self.black)
        return values.permute(0, 3, 1, 2).float()

    def restore_values(self, batch: Tensor) -> Tensor:
        """Return the samples, (rows, *sample shape), of `batch`. It inverts `convert_to_batch`."""
        if self.kind != "image":
            return batch[:, 0]
        if (self.black, self.white) != (0, 1):
            batch = self.black + (self.white - self.black) * batch
        return batch.permute(0, 2, 3, 1)

    def load_batch(self, samples: Samples) -> Tensor:
        """Return all of `samples` as one batch."""
        return self.convert_to_batch(torch.from_numpy(samples.values(np.float32)))
