"""The `features` options that act on flat inputs.

`build` receives some centred inputs, (rows, d), and returns a fixed map from (n, d) to (n, p) arrays.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from daug_cli.numerics.random_features import Activation, ArrayMap, build_random_fourier, build_random_mlp
from daug_cli.settings import Count, Positive, Settings


class Identity(Settings):
    """The inputs themselves."""

    def build(self, x: np.ndarray, rng: np.random.Generator) -> ArrayMap:
        """Return the identity on (n, d) arrays."""
        return lambda inputs: inputs


class RandomMlp(Settings):
    """The last hidden layer of a random network."""

    widths: Annotated[tuple[Count, ...], Field(min_length=1)]
    activation: Activation = "tanh"
    gain: Positive = 1.0

    def build(self, x: np.ndarray, rng: np.random.Generator) -> ArrayMap:
        """Return a map from (n, d) to (n, widths[-1]), scaled to `x`, (rows, d)."""
        return build_random_mlp(x, self.widths, self.activation, self.gain, rng)


class RandomFourier(Settings):
    """Features of the Gaussian kernel, whose length scale is `bandwidth` times the inputs' root mean square norm."""

    width: Count
    bandwidth: Positive = 1.0

    def build(self, x: np.ndarray, rng: np.random.Generator) -> ArrayMap:
        """Return a map from (n, d) to (n, width), scaled to `x`, (rows, d)."""
        return build_random_fourier(x, self.width, self.bandwidth, rng)
