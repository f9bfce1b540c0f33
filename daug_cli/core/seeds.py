"""Random streams that are seeded from labels, so that no result depends on the order of execution."""

import hashlib

import numpy as np
lazy import torch


def derive_seed(*labels: object) -> int:
    """Return a 63-bit seed, which fits a signed 64-bit integer, from the hash of the labels' string forms."""
    key = "/".join(str(label) for label in labels)
    digest = hashlib.sha256(key.encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


def create_numpy_rng(*labels: object) -> np.random.Generator:
    """Return a NumPy generator that is seeded from `labels`."""
    return np.random.default_rng(derive_seed(*labels))


def create_torch_rng(*labels: object, device: str | torch.device = "cpu") -> torch.Generator:
    """Return a torch generator on `device` that is seeded from `labels`."""
    return torch.Generator(device).manual_seed(derive_seed(*labels))
