"""The interfaces of encoders."""

from typing import Self

from torch import Tensor, nn

from daug_cli.data.dataset import Kind


class Encoder(nn.Module):
    """A network, with its own preprocessing, from a batch of samples to features, (rows, p).

    Images are (rows, 1 or 3, height, width) in [0, 1], and clips are (rows, 1, frames).
    """

    kind: Kind
    name: str
    digest: str  # of everything besides the scale that determines the features
    default_size: int = 0  # for images, the side of the network's input in pixels

    def forward(self, batch: Tensor, scale: int) -> Tensor:
        """Return the features. `scale` is the side to resize images to, or the sample rate that clips have."""
        raise NotImplementedError

    def resolve_size(self, size: int | None) -> int:
        """Return the image side nearest to `size` that the network accepts. None gives `default_size`."""
        return size or self.default_size

    def train(self, mode: bool = True) -> Self:
        """Train only the batch norms. A model's own dropout and masking would be augmentation, and unseeded."""
        super().train(False)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.train(mode)
        return self
