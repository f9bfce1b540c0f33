"""A validated experiment on one data set, and the cells of work into which its estimators divide it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Protocol, cast

import numpy as np
from pydantic import BeforeValidator, Field, field_validator

from daug_cli.augment.adapters import adapt_scheme
from daug_cli.augment.protocol import Augmenter
from daug_cli.core.device import resolve_device
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Dataset, DataUnavailableError, Kind, Source
from daug_cli.data.tasks import Task
from daug_cli.features.extractor import FeatureExtractor, adapt_features
from daug_cli.features.pretrained import PretrainedEncoder
from daug_cli.result_rows import Record
from daug_cli.settings import Count, Fraction, Positive, Settings, list_distinct_values

type Axis[Value] = Annotated[list[Value], Field(min_length=1), BeforeValidator(list_distinct_values)]


class Grid(Settings):
    """The axes over which the ridge estimators are evaluated."""

    ridge: Axis[Positive]
    aspect_ratio: Axis[Positive]
    alpha: Axis[Fraction]
    copies: Axis[Annotated[float, Field(ge=1, allow_inf_nan=True)]]

    @field_validator("copies")
    @classmethod
    def _require_integers(cls, copies: list[float]) -> list[float]:
        if any(count != np.inf and count != int(count) for count in copies):
            raise ValueError("should be whole numbers or inf")
        return copies


class Sampling(Settings):
    """How a scheme without a closed form is sampled."""

    draws: Count
    copies: Count


@dataclass(frozen=True, eq=False)
class Variant:
    """A scheme at one value of each setting that the config gave as a list.

    `scheme` is the object that the config names, and `augmenter` is the interface through which it is used.
    """

    name: str
    scheme: object
    swept: Record = field(default_factory=dict)
    augmenter: Augmenter = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "augmenter", adapt_scheme(self.scheme, self.name))

    @property
    def label(self) -> str:
        """The name and the swept settings, such as `masking keep=0.9`."""
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.swept.items())])

    @property
    def columns(self) -> Record:
        """The columns of results.csv that identify this variant."""
        return {"augment": self.name, **self.swept}


@dataclass(frozen=True)
class Outcome:
    """What a cell adds to results.csv, to arrays.npz and to the run's notes."""

    rows: list[Record] = field(default_factory=list)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cell:
    """The unit of work that is saved as soon as it is done. Cells with equal names are the same work."""

    name: str
    compute: Callable[[Path], Outcome]  # given a directory, not yet created, for the checkpoints of long work


class Estimator(Protocol):
    """An `estimator` option. `name` is its key in the config."""

    def check(self, study: Study, name: str) -> None:
        """Raise `DaugError` for an unsupported combination of options, without loading data."""

    def cells(self, study: Study, name: str) -> list[Cell]:
        """Return the cells that compute this estimator's results."""


@dataclass(frozen=True, eq=False)
class Study:
    """The instantiated options of one part of a run. The data is loaded on first use."""

    names: dict[str, str]  # the option selected in each single-choice group
    source: Source
    task: Task
    features: object  # as the config names it; estimators use `extractor`
    model: object
    variants: list[Variant]
    estimators: dict[str, Estimator]
    grid: Grid
    sampling: Sampling
    seed: int
    device: str
    data_dir: Path
    allows_subset: bool = False  # in place of a data set that cannot be downloaded
    extractor: FeatureExtractor = field(init=False)
    _shared_values: dict[Callable, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "extractor", adapt_features(self.features, self.names["features"]))

    @cached_property
    def data(self) -> Dataset:
        """The loaded data set."""
        try:
            return self.source.load(self.data_dir, self.seed)
        except DataUnavailableError:
            subset = self.source.find_subset(self.data_dir) if self.allows_subset else None
            if subset is None:
                raise
            return subset.load(self.data_dir, self.seed)

    @property
    def fingerprint(self) -> str:
        """A digest of everything that is read from files: the data, and any weights and policies."""
        policies = "".join(variant.augmenter.fingerprint for variant in self.variants)
        policy_digest = hashlib.sha256(policies.encode()).hexdigest() if policies else ""
        kind = self.data.train.kind
        weight_digest = self.extractor.compute_fingerprint(kind)
        if isinstance(self.model, PretrainedEncoder):
            weight_digest += self.model.compute_fingerprint(kind)
        return self.data.fingerprint + weight_digest + policy_digest

    @property
    def source_label(self) -> str:
        """The data set's name, with its caveat if it has one."""
        name = self.names["dataset"]
        return f"{name} ({self.data.caveat})" if self.data.caveat else name

    @cached_property
    def torch_device(self) -> str:
        """The device for networks. Reading it imports torch."""
        return resolve_device(self.device)

    @property
    def device_used(self) -> str:
        """`torch_device` if an estimator has read it, and otherwise cpu."""
        return vars(self).get("torch_device", "cpu")

    @property
    def extractor_device(self) -> str:
        """The device for the feature extractor."""
        return self.torch_device if self.extractor.kinds else "cpu"

    def require_variants(self) -> list[Variant]:
        """Return the variants, or raise `DaugError` if there is none."""
        if not self.variants:
            raise DaugError("no scheme is selected; choose one, such as augment=none")
        return self.variants

    def check_sample_kind(self, kind: Kind | None) -> None:
        """Raise `DaugError` if the task, the features or a scheme cannot take data of `kind`. None is not yet known."""
        task_kinds = ("image",) if self.task.needs_images else None
        for group, kinds in (("task", task_kinds), ("features", self.extractor.kinds)):
            if kind and kinds and kind not in kinds:
                required = "images or audio" if "audio" in kinds else "images"
                raise DaugError(
                    f"{group}={self.names[group]} needs {required} and dataset={self.names['dataset']} has none; "
                    f"choose an image data set or another {group} option"
                )
        for variant in self.variants:
            variant.augmenter.check_sample_kind(f"augment={variant.name}", kind)

    def list_components(self) -> list[object]:
        """Return every object that the config names."""
        schemes = [variant.scheme for variant in self.variants]
        return [self.source, self.task, self.features, self.model, *schemes, *self.estimators.values()]

    def release_data(self) -> None:
        """Free the data and the shared values, since a job may continue with other data sets."""
        self._shared_values.clear()
        del vars(self)["data"]

    def get_shared[Shared](self, build: Callable[[Study], Shared]) -> Shared:
        """Return `build(self)`, computed once for all the estimators that request it."""
        if build not in self._shared_values:
            self._shared_values[build] = build(self)
        return cast("Shared", self._shared_values[build])

    def cells(self) -> list[Cell]:
        """Return the distinct cells of all the estimators."""
        cells = (cell for name, estimator in self.estimators.items() for cell in estimator.cells(self, name))
        return list({cell.name: cell for cell in cells}.values())
