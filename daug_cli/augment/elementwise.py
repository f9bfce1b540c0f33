"""The ridge paper's schemes, which perturb each input independently.

In every method `x` is (rows, inputs) and `y` is (rows, outputs), both centred.
"""

from typing import Annotated

import numpy as np
from pydantic import Field
lazy from torch import Tensor

from daug_cli.augment.randomness import RandomGenerator, sample_bernoulli_mask, sample_gaussian_noise
from daug_cli.augment.scheme import BuiltInSampler, ClosedForm
from daug_cli.numerics.array_namespace import get_namespace
from daug_cli.settings import NonNegative

KeepProbability = Annotated[float, Field(gt=0, le=1)]


class Noise(BuiltInSampler):
    """Add Gaussian noise of standard deviation `sigma`."""

    sigma: NonNegative

    def sample[Array: (np.ndarray, Tensor)](self, x: Array, y: Array, rng: RandomGenerator) -> tuple[Array, Array]:
        """Return one copy of each row, of the shapes of `x` and `y`."""
        return x + sample_gaussian_noise(x, self.sigma, rng), y

    def closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        """Return the moments of `sample`, with a scalar variance."""
        return ClosedForm(1.0, y, self.sigma**2)


class Masking(BuiltInSampler):
    """Keep each input with probability `keep`, and otherwise set it to its mean, zero."""

    keep: KeepProbability

    def sample[Array: (np.ndarray, Tensor)](self, x: Array, y: Array, rng: RandomGenerator) -> tuple[Array, Array]:
        """Return one copy of each row, of the shapes of `x` and `y`."""
        return x * sample_bernoulli_mask(x, self.keep, rng), y

    def closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        """Return the moments of `sample`, with a variance of the shape of `x`."""
        return ClosedForm(self.keep, y, self.keep * (1 - self.keep) * x**2)


class SaltPepper(BuiltInSampler):
    """Keep each input with probability `keep`, and otherwise replace it by noise of standard deviation `sigma`."""

    keep: KeepProbability
    sigma: NonNegative

    def sample[Array: (np.ndarray, Tensor)](self, x: Array, y: Array, rng: RandomGenerator) -> tuple[Array, Array]:
        """Return one copy of each row, of the shapes of `x` and `y`."""
        is_kept = sample_bernoulli_mask(x, self.keep, rng)
        return get_namespace(x).where(is_kept, x, sample_gaussian_noise(x, self.sigma, rng)), y

    def closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        """Return the moments of `sample`, with a variance of the shape of `x`."""
        masking_variance = self.keep * (1 - self.keep) * x**2
        return ClosedForm(self.keep, y, masking_variance + (1 - self.keep) * self.sigma**2)


class Heteroskedastic(BuiltInSampler):
    """Noise in proportion to each input or, with `change_labels`, one random factor on a whole row and its target."""

    sigma: NonNegative
    change_labels: bool = False

    @property
    def random_gain(self) -> bool:
        """Whether g in `ClosedForm` is random."""
        return self.change_labels

    @property
    def changes_targets(self) -> bool:
        """Whether `sample` changes y."""
        return self.change_labels

    def sample[Array: (np.ndarray, Tensor)](self, x: Array, y: Array, rng: RandomGenerator) -> tuple[Array, Array]:
        """Return one copy of each row, of the shapes of `x` and `y`."""
        if self.change_labels:
            factor = 1 + sample_gaussian_noise(x[:, :1], self.sigma, rng)
            return x * factor, y * factor
        return x * (1 + sample_gaussian_noise(x, self.sigma, rng)), y

    def closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        """Return the moments of `sample`, with a variance that is zero or of the shape of `x`."""
        if self.change_labels:
            gain = (1 + self.sigma**2) ** 0.5
            return ClosedForm(gain, gain * y, 0.0)
        return ClosedForm(1.0, y, self.sigma**2 * x**2)
