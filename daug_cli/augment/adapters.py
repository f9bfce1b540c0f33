"""The `Augmenter` of each kind of scheme that a config can name. A plugin is inspected here, once, and nowhere else."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
lazy import torch
lazy from torch import Generator, Tensor

from daug_cli.augment.batched_draw import allows_array_draw, build_array_draw, build_tensor_draw, convert_to_tensor
from daug_cli.augment.generator import Context, Draw, RowGenerator, select_anchors
from daug_cli.augment.protocol import Augmenter, Capabilities
from daug_cli.augment.randomness import RandomGenerator, sample_bernoulli_mask
from daug_cli.augment.scheme import BuiltInSampler, ClosedForm, InputSampler, NoAugmentation
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.data.sample_layout import SampleLayout
from daug_cli.numerics.array_namespace import convert_to_numpy, is_readable_on_host
lazy from daug_cli.augment.training_batch import TrainingBatch


class IdentityAugmenter(Augmenter):
    """The augmenter of `NoAugmentation`."""

    @property
    def capabilities(self) -> Capabilities:
        """It draws nothing."""
        return Capabilities(is_identity=True)


@dataclass(frozen=True, eq=False)
class GeneratorAugmenter(Augmenter):
    """The augmenter of a `RowGenerator`. A classifier trains on a fixed set of its rows."""

    generator: RowGenerator

    @property
    def capabilities(self) -> Capabilities:
        """It draws whole samples."""
        return Capabilities(
            draws_samples=True, combines_samples=self.generator.combines_rows, added_row_fraction=self.generator.amount
        )

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `Augmenter.fit`."""
        return self.generator.fit(train, context)

    def resolve_defaults(self, train: Samples) -> Augmenter:
        """See `Augmenter.resolve_defaults`."""
        return GeneratorAugmenter(self.generator.resolve_defaults(train))

    def fit_each(self, trains: Sequence[Samples], context: Context) -> Iterable[Draw]:
        """See `Augmenter.fit_each`."""
        return self.generator.fit_each(trains, context)

    def select_training_anchors(self, train: Samples, rng: np.random.Generator) -> np.ndarray:
        """Return `amount` anchors for each row of `train`, (rows,), allocated to the classes as `allot` says."""
        return select_anchors(train, round(self.generator.amount * len(train)), self.generator.allot, rng)


class InputAugmenter(Augmenter):
    """The augmenter of an `InputSampler`. It converts samples to and from the centred inputs that `sample` takes."""

    def __init__(self, sampler: InputSampler) -> None:
        self._sampler: Any = sampler  # a plugin, whose optional members no static type describes
        self._takes_layout = "layout" in inspect.signature(sampler.sample).parameters
        self._capabilities = Capabilities(
            draws_samples=True,
            samples_inputs=True,
            accepts_arrays=isinstance(sampler, BuiltInSampler) and sampler.accepts_arrays,
            uses_layout=self._takes_layout and getattr(sampler, "uses_layout", True) is not False,
            has_closed_form=callable(getattr(sampler, "closed_form", None)),
            has_random_gain=getattr(sampler, "random_gain", False) is True,
            changes_targets=getattr(sampler, "changes_targets", False) is True,
        )

    @property
    def capabilities(self) -> Capabilities:
        """It samples inputs, and has what else the sampler declares."""
        return self._capabilities

    def sample[Array: (np.ndarray, Tensor)](
        self, x: Array, y: Array, rng: RandomGenerator, layout: SampleLayout | None
    ) -> tuple[Array, Array]:
        """Return the sampler's copies of `x`, (rows, inputs), and `y`, (rows, outputs), with their shapes checked."""
        keywords = {"layout": layout} if self._takes_layout else {}
        result = self._sampler.sample(x, y, rng, **keywords)
        expected_shapes = [tuple(x.shape), tuple(y.shape)]
        parts = result if isinstance(result, tuple | list) else [result]
        shapes = [tuple(np.shape(part)) for part in parts]
        if shapes != expected_shapes:
            raise DaugError(
                f"{type(self._sampler).__name__}.sample returned the shapes {shapes}; "
                f"it must return x and y of the shapes it was given, {expected_shapes}"
            )
        if not isinstance(x, np.ndarray):
            parts = [torch.as_tensor(part) for part in parts]  # a plugin may return arrays
        new_x, new_y = parts
        if is_readable_on_host(new_x) and not np.isfinite(convert_to_numpy(new_x).sum()):
            raise DaugError(f"{type(self._sampler).__name__}.sample returned NaN or infinity; it must return finite x")
        return new_x, new_y

    def closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        """See `Augmenter.closed_form`."""
        return self._sampler.closed_form(x, y)

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `Augmenter.fit`. Class labels are kept, and real targets are those that `sample` returns."""
        layout = SampleLayout.from_samples(train)
        mean_target = train.targets().mean(0)

        def transform_samples[Array: (np.ndarray, Tensor)](
            convert_array: Callable[[np.ndarray], Array], batch: Samples, rng: RandomGenerator
        ) -> tuple[np.ndarray, np.ndarray]:
            x = convert_array(train.standardise_rows(batch.values()))
            y = convert_array(batch.targets() - mean_target)
            new_x, new_y = self.sample(x, y, rng, layout)
            values = train.input_scaler.restore_values(convert_to_numpy(new_x).reshape(batch.x.shape))
            return values, batch.y if train.classes else convert_to_numpy(new_y) + mean_target

        if self.capabilities.accepts_arrays and allows_array_draw(train, context):
            return build_array_draw(train, partial(transform_samples, np.asarray))
        return build_tensor_draw(train, partial(transform_samples, partial(convert_to_tensor, train=train)))

    def transform_batch(self, batch: TrainingBatch, rng: Generator) -> Tensor:
        """Return `batch.values` with each row replaced by its copy with `batch.replacement_probability`."""
        x = batch.layout.scaler.scale_values(batch.values).reshape(len(batch.labels), -1)
        one_hot = (batch.labels[:, None] == torch.arange(batch.class_count, device=x.device)).to(x)
        new_x, _ = self.sample(x, one_hot - 1 / batch.class_count, rng, batch.layout)
        is_replaced = sample_bernoulli_mask(x[:, :1], batch.replacement_probability, rng)
        return batch.layout.scaler.restore_values(new_x.where(is_replaced, x).reshape(batch.values.shape))


def adapt_scheme(scheme: object, name: str) -> Augmenter:
    """Return the augmenter of the instantiated `augment` option `name`, or raise `DaugError` if it has none."""
    if isinstance(scheme, Augmenter):
        return scheme
    if isinstance(scheme, NoAugmentation):
        return IdentityAugmenter()
    if isinstance(scheme, RowGenerator):
        return GeneratorAugmenter(scheme)
    if isinstance(scheme, InputSampler) and callable(scheme.sample):
        return InputAugmenter(scheme)
    raise DaugError(
        f"augment={name} is not a scheme; give it a method sample(x, y, rng), "
        "or subclass daug_cli.augment.generator.RowGenerator and give it fit(train, context)"
    )
