"""The types of a loaded data set, and the base class of the `dataset` options."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import split_into_batches
from daug_cli.data.scaling import Scaler
from daug_cli.data.schema import TypedCells
from daug_cli.data.split_plan import SplitPlan
from daug_cli.settings import Settings

# Each column of a table has its own unit. The entries of a vector share one, as do pixels and audio samples.
Kind = Literal["table", "vector", "image", "audio"]
TaskType = Literal["classification", "regression"]
TEST_FRACTION = 0.2
BATCH_ENTRY_COUNT = 1 << 18
MIN_RELATIVE_DEVIATION = 1e-12  # of a column's mean; below it the column is constant up to rounding


class DataUnavailableError(DaugError):
    """The files of a data set are absent, and their download failed."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Inputs with their targets. Each cached statistic is in original units and broadcasts against one sample."""

    x: np.ndarray  # (rows, features), or images as (rows, height, width, channels)
    y: np.ndarray  # class indices, (rows,), or real targets, (rows, outputs)
    kind: Kind
    classes: tuple[str, ...] = ()  # empty for regression
    unit: float = 1.0  # x * unit is in original units, so that pixels can be stored as uint8
    cells: TypedCells | None = None  # the typed columns that x encodes
    target_states: np.ndarray | None = None  # (rows,): one index for each point mass of the targets, one for the rest
    sample_rate: int | None = None  # of audio, in hertz

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: np.ndarray | slice) -> Samples:
        """Return the samples that `rows` selects: indices, a boolean mask or a slice."""
        cells = None if self.cells is None else replace(self.cells, values=self.cells.values[rows])
        target_states = None if self.target_states is None else self.target_states[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], cells=cells, target_states=target_states)

    def values(self, dtype: type = np.float64) -> np.ndarray:
        """Return the inputs in original units, (rows, *sample shape)."""
        return np.multiply(self.x, self.unit, dtype=dtype)

    def targets(self) -> np.ndarray:
        """Return the targets as floats, (rows, outputs). Classes are one-hot."""
        if self.classes:
            return np.eye(len(self.classes))[self.y]
        return self.y.astype(np.float64)

    def convert_to_stored(self, values: np.ndarray) -> np.ndarray:
        """Return `values`, (rows, *sample shape) in original units, in the dtype and on the scale of `x`."""
        x = values / self.unit
        if self.x.dtype == np.uint8:
            x = x.round().clip(0, 255)
        return x.astype(self.x.dtype)

    def impute_missing_values(self, reference: Samples | None = None) -> Samples:
        """Return these samples with each NaN replaced by its column's mean in `reference`, by default themselves."""
        if not self.has_missing_values:
            return self
        reference_x = (reference or self).x
        known_counts = (~np.isnan(reference_x)).sum(0)
        means = np.nansum(reference_x, 0) / np.maximum(known_counts, 1)
        return replace(self, x=np.where(np.isnan(self.x), means, self.x))

    def standardise_rows(self, values: np.ndarray) -> np.ndarray:
        """Return `values`, (rows, *sample shape) in original units, scaled by `input_scaler` as (rows, entries)."""
        return self.input_scaler.scale_values(values).reshape(len(values), -1)

    @property
    def strata(self) -> np.ndarray:
        """The class indices, (rows,). Regression has one stratum."""
        return self.y if self.classes else np.zeros(len(self), int)

    @cached_property
    def class_weights(self) -> np.ndarray:
        """Row weights, (rows,), that sum to 1 and give each class an equal total."""
        weights = 1 / np.bincount(self.strata)[self.strata]
        return weights / weights.sum()

    @cached_property
    def has_missing_values(self) -> bool:
        """Whether `x` has a NaN, which only a table may have."""
        return self.kind == "table" and bool(np.isnan(self.x).any())

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean of each entry."""
        return self.x.mean(0, dtype=np.float64) * self.unit

    @cached_property
    def deviation(self) -> np.ndarray:
        """The standard deviation of each entry, computed in batches since NumPy would copy all pixels as floats."""
        square_sums = np.zeros(self.x.shape[1:])
        for batch in split_into_batches(len(self), BATCH_ENTRY_COUNT // self.x[0].size):
            centred = self.take(batch).values() - self.centre
            square_sums += np.einsum("i...,i...->...", centred, centred)
        return np.sqrt(square_sums / len(self))

    @cached_property
    def spread(self) -> np.ndarray:
        """The divisor of `input_scaler`: the deviation of each non-constant column of a table, and otherwise 1."""
        if self.kind != "table":
            return np.ones(())
        return np.where(self.deviation > MIN_RELATIVE_DEVIATION * abs(self.centre), self.deviation, 1)

    @cached_property
    def input_scaler(self) -> Scaler[np.ndarray]:
        """The scaling for schemes and feature maps: each entry is centred, and a table's columns are also scaled."""
        return Scaler(self.centre, self.spread)

    @cached_property
    def network_scaler(self) -> Scaler[np.ndarray]:
        """The scaling for networks: by column for a table, by channel for images, and otherwise over all entries."""
        if self.kind == "table":
            return self.input_scaler
        axes = (0, 1) if self.kind == "image" else None
        deviation = np.sqrt(np.mean(self.deviation**2, axes) + self.centre.var(axes))
        return Scaler(self.centre.mean(axes), np.where(deviation > 0, deviation, 1))

    @cached_property
    def observed_range(self) -> tuple[np.ndarray, np.ndarray]:
        """The minimum and maximum of each column of a table, and otherwise of all entries."""
        axis = 0 if self.kind == "table" else None
        return self.x.min(axis) * self.unit, self.x.max(axis) * self.unit

    @cached_property
    def channel_range(self) -> tuple[np.ndarray, np.ndarray]:
        """As `observed_range`, but for each channel of images."""
        if self.kind != "image":
            return self.observed_range
        return self.x.min(0).min((0, 1)) * self.unit, self.x.max(0).max((0, 1)) * self.unit


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training samples, any official test samples, and what is known about them."""

    train: Samples
    test: Samples | None = None  # None if the publisher gives no split
    caveat: str = ""  # shown beside every result, such as "subset"
    notes: tuple[str, ...] = ()  # messages from the reader, such as the number of dropped rows
    split: SplitPlan | None = None  # of the training rows; by default only duplicates are held out together
    test_split: SplitPlan | None = None  # the same dependence among the test rows, if their file shows it

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 digest of the samples and their groups."""
        digest = hashlib.sha256()
        for samples in filter(None, (self.train, self.test)):
            digest.update(repr((samples.x.shape, samples.kind, samples.classes, samples.unit)).encode())
            digest.update(np.ascontiguousarray(samples.x).data)
            digest.update(np.ascontiguousarray(samples.y).data)
        for plan in filter(None, (self.split, self.test_split)):
            digest.update(np.ascontiguousarray(plan.groups).data)
        return digest.hexdigest()


class Source(Settings):
    """A `dataset` option."""

    kind: ClassVar[Kind | None] = None  # None if it depends on the files

    def load(self, data_dir: Path, seed: int) -> Dataset:
        """Return the data set, from files in `data_dir` or generated from `seed`."""
        raise NotImplementedError

    def find_subset(self, data_dir: Path) -> Source | None:
        """Return a subset that needs no download, which `subsets=true` loads if the data set is unavailable."""
        return None


def require_finite(values: np.ndarray, name: str) -> None:
    """Raise `DaugError` if `values`, (rows, ...), has NaN or infinity. `name` identifies them in the message."""
    if values.dtype.kind != "f" or not values.ndim:
        return
    is_finite = np.isfinite(values)
    if not is_finite.all():
        row = np.argwhere(~is_finite)[0][0]
        raise DaugError(f"row {row} of {name}, counting from 0, has NaN or infinity; fill it in or remove the row")
