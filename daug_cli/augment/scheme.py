"""The baseline scheme, and the interface of schemes that copy one row at a time."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
lazy from torch import Generator, Tensor

from daug_cli.settings import Settings


class NoAugmentation(Settings):
    """Train on the original rows alone."""


@runtime_checkable
class InputSampler(Protocol):
    """A scheme on centred inputs. Its `sample` may have a fourth parameter, `layout`, which gets a `SampleLayout`."""

    def sample(self, x: Tensor, y: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
        """Return one independent copy of each row of the centred `x`, (rows, inputs), and `y`, (rows, outputs)."""


class BuiltInSampler(Settings):
    """The direct base class of each built-in `InputSampler`, whose `sample` takes tensors or NumPy arrays."""

    @property
    def accepts_arrays(self) -> bool:
        """Whether `sample` takes NumPy arrays. A plugin's subclass does not, since it may override `sample`."""
        return BuiltInSampler in type(self).__bases__


@dataclass(frozen=True)
class ClosedForm:
    """The moments of a scheme x' = g·x + e, with g a scalar and e's entries uncorrelated and of mean zero.

    Its expected loss is that of one row, (gain·x, label), plus the penalty θᵀ diag(variance) θ. When g is random,
    Λ(z) has the low-rank part Var(g) x xᵀ, which the paper's assumption H4 excludes. Here that part belongs to the row,
    where the theory treats it as random, and only the diagonal remains in Λ.
    """

    gain: float | np.ndarray  # √E g², a scalar or (rows, 1)
    label: np.ndarray  # E[g y'] / gain, (rows, outputs)
    variance: float | np.ndarray  # Var e, a scalar or (rows, d)
