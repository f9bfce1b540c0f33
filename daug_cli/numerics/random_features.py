"""Random feature maps, scaled to the inputs that they will be applied to."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from daug_cli.core.memory import require_memory

type ArrayMap = Callable[[np.ndarray], np.ndarray]
type Activation = Literal["tanh", "relu"]


def _apply_activation(x: np.ndarray, activation: Activation) -> np.ndarray:
    return np.tanh(x) if activation == "tanh" else np.maximum(x, 0)


def _sample_weights(x: np.ndarray, feature_count: int, gain: float, rng: np.random.Generator) -> np.ndarray:
    """Return Gaussian weights, (d, feature_count), that give `x`, (rows, d), outputs of standard deviation `gain`."""
    byte_count = 8 * feature_count * (len(x) + x.shape[1])
    require_memory(byte_count, f"a feature map of width {feature_count:,}", "make it narrower")
    typical_norm = float(np.sqrt(np.square(x, dtype=np.float64).sum(1).mean())) or 1.0
    return rng.standard_normal((x.shape[1], feature_count), np.float32) * (gain / typical_norm)


def build_random_mlp(
    x: np.ndarray, widths: Sequence[int], activation: Activation, gain: float, rng: np.random.Generator
) -> ArrayMap:
    """Return a random network without biases, from (n, d) to (n, widths[-1]).

    On inputs like `x`, (rows, d), the pre-activations of each layer have standard deviation `gain`.
    """
    layers = []
    for width in widths:
        weights = _sample_weights(x, width, gain, rng)
        layers.append(weights)
        x = _apply_activation(x.astype(np.float32) @ weights, activation)

    def compute_features(inputs: np.ndarray) -> np.ndarray:
        for weights in layers:
            inputs = _apply_activation(inputs.astype(np.float32, copy=False) @ weights, activation)
        return inputs

    return compute_features


def build_random_fourier(x: np.ndarray, feature_count: int, bandwidth: float, rng: np.random.Generator) -> ArrayMap:
    """Return random features of the Gaussian kernel, from (n, d) to (n, feature_count).

    The length scale is `bandwidth` times the root mean square norm of `x`, (rows, d).
    """
    weights = _sample_weights(x, feature_count, 1 / bandwidth, rng)
    phases = rng.uniform(0, 2 * np.pi, feature_count).astype(np.float32)

    def compute_features(inputs: np.ndarray) -> np.ndarray:
        return 2**0.5 * np.cos(inputs.astype(np.float32, copy=False) @ weights + phases)

    return compute_features
