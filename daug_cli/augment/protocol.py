"""`Augmenter`, the one interface through which estimators and commands use a scheme."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
lazy from torch import Generator, Tensor, nn

from daug_cli.augment.generator import Context, Draw
from daug_cli.augment.scheme import ClosedForm
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Kind, Samples
from daug_cli.data.sample_layout import SampleLayout
lazy from daug_cli.augment.training_batch import TrainingBatch


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What an augmenter does. Callers branch on these fields, never on an augmenter's class or attributes."""

    is_identity: bool = False  # it is the baseline, `none`
    draws_samples: bool = False  # it implements `fit`
    combines_samples: bool = False  # a new sample depends on training rows besides its anchor
    samples_inputs: bool = False  # it implements `sample`
    accepts_arrays: bool = False  # `sample` also takes NumPy arrays with a NumPy generator
    uses_layout: bool = False  # `sample` adapts to the sample's shape, and may move entries
    has_closed_form: bool = False  # it implements `closed_form`
    has_random_gain: bool = False  # g in `ClosedForm` is random
    changes_targets: bool = False  # `sample` changes y, so that it cannot apply to class labels
    transforms_media: bool = False  # it implements `transform_images` and `transform_clips`
    mixes_hidden_layers: bool = False  # `compute_losses` needs an `nn.Sequential`
    added_row_fraction: float = 0.0  # new rows for each real one, added before a classifier is trained
    kinds: tuple[Kind, ...] | None = None  # of the data that it applies to; None is any


class Augmenter(ABC):
    """A scheme. It implements the methods that its `capabilities` declare; the classifier's hooks have defaults."""

    @property
    @abstractmethod
    def capabilities(self) -> Capabilities:
        """The declared capabilities."""

    @property
    def fingerprint(self) -> str:
        """What it has read from files, so that a run does not resume after they change."""
        return ""

    def check_sample_kind(self, name: str, kind: Kind | None) -> None:
        """Raise `DaugError` if this scheme, `name`, does not apply to data of `kind`. None is not yet known."""
        kinds = self.capabilities.kinds
        if kind and kinds and kind not in kinds:
            raise DaugError(f"{name} is for {' or '.join(kinds)} data and this is {kind} data; choose another")

    # Whole samples in original units: for `advise`, `augment` and ridge simulation.

    def fit(self, train: Samples, context: Context) -> Draw:
        """Return a function from anchors, (rows,) indices into `train`, and a generator to one new sample for each."""
        raise NotImplementedError

    def resolve_defaults(self, train: Samples) -> Augmenter:
        """Return this augmenter with its data-dependent settings fixed at their values for `train`."""
        return self

    # Centred inputs: for the ridge estimators.

    def sample(self, x: Tensor, y: Tensor, rng: Generator, layout: SampleLayout) -> tuple[Tensor, Tensor]:
        """Return one independent copy of each row of the centred `x`, (rows, inputs), and `y`, (rows, outputs)."""
        raise NotImplementedError

    def closed_form(self, x: np.ndarray, y: np.ndarray) -> ClosedForm:
        """Return the moments of `sample` for the centred `x`, (rows, inputs), and `y`, (rows, outputs)."""
        raise NotImplementedError

    # Files at their own resolution: for `augment`.

    def transform_images(self, images: Tensor, rng: Generator, levels: tuple[float, float]) -> Tensor:
        """Return new images like `images`, (rows, height, width, channels), whose black and white are `levels`."""
        raise NotImplementedError

    def transform_clips(self, clips: Tensor, rng: Generator, sample_rate: int) -> Tensor:
        """Return new clips of the shape of `clips`, (rows, channels, frames)."""
        raise NotImplementedError

    # The classifier's hooks.

    def fit_each(self, trains: Sequence[Samples], context: Context) -> Iterable[Draw]:
        """Return the result of `fit` for each of `trains`, if `added_row_fraction` is positive."""
        return (self.fit(train, context) for train in trains)

    def select_training_anchors(self, train: Samples, rng: np.random.Generator) -> np.ndarray:
        """Return the anchors, (rows,), of the rows to add to `train`, if `added_row_fraction` is positive."""
        raise NotImplementedError

    def transform_batch(self, batch: TrainingBatch, rng: Generator) -> Tensor:
        """Return the samples to train on, of the shape and in the units of `batch.values`."""
        return batch.values

    def compute_losses(self, network: nn.Module, x: Tensor, batch: TrainingBatch, rng: Generator) -> Tensor:
        """Return each row's loss, (members · batch,), for the standardised `x`, (members · batch, *sample shape)."""
        return nn.functional.cross_entropy(network(x).float(), batch.labels, reduction="none")
