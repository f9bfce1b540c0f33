"""Batches, copies and features of images or clips."""

from dataclasses import replace

import numpy as np
import torch

from daug_cli.augment.policy import apply_policy
from daug_cli.core.parallel import map_in_threads, split_into_batches
from daug_cli.core.progress import track_items
from daug_cli.core.seeds import create_torch_rng
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.features.encoders.embedding import Embedder
from daug_cli.operations.policy import Policy
from daug_cli.training.small_cnn import resize_images

BATCH_ENTRY_COUNT = 1 << 20
MAX_BATCH_SIZE = 50


def list_batches(samples: Samples) -> list[slice]:
    """Return slices of `samples` whose values are few enough to stay in the CPU's cache."""
    return split_into_batches(len(samples), min(MAX_BATCH_SIZE, BATCH_ENTRY_COUNT // samples.x[0].size))


def reduce_samples(samples: Samples, side: int) -> Samples:
    """Return images with an area of at most `side`², in the same proportions. Clips are returned as they are."""
    if samples.kind != "image" or samples.x.shape[1] * samples.x.shape[2] <= side**2:
        return samples
    factor = side / (samples.x.shape[1] * samples.x.shape[2]) ** 0.5
    height, width = (max(1, round(factor * length)) for length in samples.x.shape[1:3])
    parts = []
    for batch in list_batches(samples):
        planes = torch.from_numpy(samples.take(batch).values(np.float32)).permute(0, 3, 1, 2)
        parts.append(samples.convert_to_stored(resize_images(planes, height, width).permute(0, 2, 3, 1).numpy()))
    return replace(samples, x=np.ascontiguousarray(np.concatenate(parts)))


def embed_copies(
    embedders: list[Embedder], samples: Samples, media_format: MediaFormat, policy: Policy, seed: object
) -> list[np.ndarray]:
    """Return each embedder's unit-length features, (rows, p), of one copy of `samples`. `policy` may be empty."""

    def embed_batch(batch_slice: slice) -> list[np.ndarray]:
        batch = media_format.load_batch(samples.take(batch_slice))
        if policy:
            batch = apply_policy(batch, policy, media_format, create_torch_rng(seed, policy, batch_slice.start))
        return [embedder.embed_batch(batch) for embedder in embedders]

    batch_slices = list_batches(samples)
    feature_batches = list(track_items(map_in_threads(embed_batch, batch_slices), "embedding", len(batch_slices)))
    features = [np.concatenate(batches, dtype=np.float64) for batches in zip(*feature_batches, strict=True)]
    return [values / np.linalg.norm(values, axis=1, keepdims=True).clip(np.finfo(float).tiny) for values in features]
