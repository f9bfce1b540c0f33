"""An encoder that needs no download: one layer of random convolutions."""

import torch
from torch import Tensor, nn

from daug_cli.core.seeds import create_torch_rng
from daug_cli.data.dataset import Kind
from daug_cli.features.encoders.base import Encoder
from daug_cli.training.small_cnn import compute_log_mel_spectrograms, resize_images

FILTER_COUNT = 128
FILTER_SIZE = 5
POOLED_SIDE = 3
IMAGE_SIDE = 32
BATCH_SIZE = 8  # the responses of so many samples stay in the CPU's cache


class RandomFilters(Encoder):
    """Random 5×5 filters with both signs, ReLU, average pooling to 3×3, and a square root. Clips are spectrograms."""

    name = "random"
    default_size = IMAGE_SIDE
    filters: Tensor

    def __init__(self, kind: Kind) -> None:
        super().__init__()
        self.kind = kind
        self.digest = f"random-{kind}"
        shape = (FILTER_COUNT, 3 if kind == "image" else 1, FILTER_SIZE, FILTER_SIZE)
        filters = torch.randn(shape, generator=create_torch_rng("random filters"))
        self.register_buffer("filters", filters / filters[0].numel() ** 0.5)

    def resolve_size(self, size: int | None) -> int:
        """Return `IMAGE_SIDE`, whatever `size` is."""
        return IMAGE_SIDE

    def _pool_responses(self, planes: Tensor) -> Tensor:
        responses = nn.functional.conv2d(planes.contiguous(memory_format=torch.channels_last), self.filters)
        means = nn.functional.adaptive_avg_pool2d(responses, POOLED_SIDE)
        positive_means = nn.functional.adaptive_avg_pool2d(responses.relu_(), POOLED_SIDE)
        return torch.cat([positive_means, positive_means - means], 1).flatten(1).clamp(min=0).sqrt()

    def forward(self, batch: Tensor, scale: int) -> Tensor:
        """See `Encoder.forward`."""
        if self.kind == "image":
            planes = (resize_images(batch, IMAGE_SIDE, IMAGE_SIDE) - 0.5).expand(-1, 3, -1, -1)
        else:
            spectrograms = compute_log_mel_spectrograms(batch, scale)
            planes = resize_images(spectrograms - spectrograms.mean((2, 3), keepdim=True), IMAGE_SIDE, IMAGE_SIDE)
        return torch.cat([self._pool_responses(part) for part in planes.split(BATCH_SIZE)])
