"""Frozen features of samples."""

import numpy as np
import torch
from torch import Tensor

from daug_cli.features.encoders.base import Encoder
from daug_cli.features.encoders.cache import FeatureCache

BATCH_PIXEL_COUNT = 1 << 18
BATCH_SECONDS = 32


class Embedder:
    """An encoder at one `scale`, as in `Encoder.forward`, with its cache. Threads may share it."""

    def __init__(self, encoder: Encoder, scale: int, device: str = "cpu") -> None:
        self.encoder = encoder.to(device)
        self.scale = scale
        self._device = device
        self._cache = FeatureCache(encoder.digest, scale)

    @torch.inference_mode()
    def _compute_features(self, batch: np.ndarray) -> np.ndarray:
        if self.encoder.kind == "image":
            batch_size = BATCH_PIXEL_COUNT // self.scale**2
        else:
            batch_size = BATCH_SECONDS * self.scale // batch.shape[2]
        parts = torch.from_numpy(batch).split(max(1, batch_size))
        return torch.cat([self.encoder(part.to(self._device), self.scale) for part in parts]).cpu().numpy()

    def embed_batch(self, batch: Tensor) -> np.ndarray:
        """Return the features, (rows, p), of `batch`, which is on the CPU and as `Encoder` describes."""
        return self._cache.get_features(batch.contiguous().numpy(), self._compute_features)
