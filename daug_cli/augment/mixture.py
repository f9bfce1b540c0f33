"""A random choice between two schemes, with a probability that depends on the target."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator
lazy from torch import Tensor

from daug_cli.augment.adapters import InputAugmenter
from daug_cli.augment.randomness import RandomGenerator, sample_bernoulli_mask
from daug_cli.augment.scheme import BuiltInSampler, ClosedForm, InputSampler
from daug_cli.data.sample_layout import SampleLayout
from daug_cli.numerics.array_namespace import compute_sigmoid, get_namespace

ZERO_MEAN_TOLERANCE = 1e-5


def _require_input_sampler(scheme: object) -> object:
    if not isinstance(scheme, InputSampler):
        raise ValueError("should be the _target_ of a scheme with a method sample(x, y, rng), which needs no fitting")
    return scheme


Component = Annotated[Any, AfterValidator(_require_input_sampler)]  # may be a plugin


def _compute_label_scores[Array: (np.ndarray, Tensor)](y: Array) -> Array:
    """Return a score, (rows, 1), for each row of the centred targets `y`, (rows, outputs).

    It is the row's mean. Centred one-hot rows all have mean zero, so they score their class's position from -1 to 1.
    """
    class_positions = get_namespace(y).linspace(-1, 1, y.shape[1], dtype=y.dtype, device=y.device)[:, None]
    means = y.mean(1)[:, None]
    is_one_hot = abs(means).max() < ZERO_MEAN_TOLERANCE * abs(y).max()
    return means + is_one_hot * (y @ class_positions)  # a product, since a branch would synchronise a GPU


class Mixture(BuiltInSampler):
    """Apply `first` with probability sigmoid(slope · label score + offset), and otherwise `second`."""

    random_gain: ClassVar[bool] = True
    first: Component
    second: Component
    slope: float
    offset: float = 0.0

    @cached_property
    def _components(self) -> list[InputAugmenter]:
        return [InputAugmenter(self.first), InputAugmenter(self.second)]

    @property
    def uses_layout(self) -> bool:
        """Whether a component does; `sample` only passes the layout on."""
        return any(component.capabilities.uses_layout for component in self._components)

    @property
    def accepts_arrays(self) -> bool:
        """See `BuiltInSampler.accepts_arrays`. Both components must accept them too."""
        return super().accepts_arrays and all(component.capabilities.accepts_arrays for component in self._components)

    def _compute_first_probability[Array: (np.ndarray, Tensor)](self, y: Array) -> Array:
        """Return the probability of `first`, (rows, 1), for the centred targets `y`, (rows, outputs)."""
        return compute_sigmoid(self.slope * _compute_label_scores(y) + self.offset)

    def sample[Array: (np.ndarray, Tensor)](
        self, x: Array, y: Array, rng: RandomGenerator, layout: SampleLayout | None = None
    ) -> tuple[Array, Array]:
        """Return one copy of each row of the centred `x`, (rows, inputs), and `y`, (rows, outputs)."""
        xp = get_namespace(x)
        probability = self._compute_first_probability(y)
        is_first = sample_bernoulli_mask(probability, probability, rng)
        first, second = self._components
        first_x, first_y = first.sample(x, y, rng, layout)
        second_x, second_y = second.sample(x, y, rng, layout)
        return xp.where(is_first, first_x, second_x), xp.where(is_first, first_y, second_y)

    @property
    def closed_form(self) -> Callable[[np.ndarray, np.ndarray], ClosedForm] | None:
        """The method that gives the moments, or None unless both components have one."""
        if all(component.capabilities.has_closed_form for component in self._components):
            return self._compute_closed_form
        return None

    def _compute_closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        first_weight = self._compute_first_probability(y)
        second_weight = 1 - first_weight
        first, second = (component.closed_form(x, y) for component in self._components)
        gain = np.sqrt(first_weight * first.gain**2 + second_weight * second.gain**2)
        label = (first_weight * first.gain * first.label + second_weight * second.gain * second.label) / gain
        variance = first_weight * first.variance + second_weight * second.variance + np.zeros_like(x)
        return ClosedForm(gain, label, variance)
