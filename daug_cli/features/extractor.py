"""The protocol through which every estimator uses a `features` option."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Kind, Samples
from daug_cli.features.maps import Identity
from daug_cli.numerics.random_features import ArrayMap


@dataclass(frozen=True, eq=False)
class FeatureContext:
    """What a feature extractor may be fitted to. It holds training rows only."""

    train: Samples
    inputs: np.ndarray  # the centred inputs of some or all of `train`, (rows, d)
    restore_samples: ArrayMap  # from centred inputs, (n, d), to samples in original units, (n, *sample shape)
    rng: np.random.Generator
    device: str


class FeatureExtractor(ABC):
    """A frozen map from centred inputs to features."""

    @property
    def is_identity(self) -> bool:
        """Whether the features are the inputs, so that a scheme's closed form applies to them."""
        return False

    @property
    def kinds(self) -> tuple[Kind, ...] | None:
        """For a network, which runs on the configured device, the kinds of data that it takes. None is any."""
        return None

    def compute_fingerprint(self, kind: Kind) -> str:
        """Return a digest of the files that it reads for data of `kind`, such as weights."""
        return ""

    @abstractmethod
    def fit(self, context: FeatureContext) -> ArrayMap:
        """Return the map from centred inputs, (n, d), to features, (n, p)."""


@runtime_checkable
class FeatureMap(Protocol):
    """A `features` option on flat inputs, as the built-in ones in `maps` and plugins are."""

    def build(self, x: np.ndarray, rng: np.random.Generator) -> ArrayMap:
        """Return a map from (n, d) to (n, p) arrays, given some centred inputs `x`, (rows, d)."""


@dataclass(frozen=True)
class FeatureMapExtractor(FeatureExtractor):
    """The extractor of a `FeatureMap`."""

    feature_map: FeatureMap

    @property
    def is_identity(self) -> bool:
        """Whether `feature_map` is `Identity`."""
        return type(self.feature_map) is Identity

    def fit(self, context: FeatureContext) -> ArrayMap:
        """Return the map from centred inputs, (n, d), to features, (n, p)."""
        return self.feature_map.build(context.inputs, context.rng)


IDENTITY_EXTRACTOR = FeatureMapExtractor(Identity())


def adapt_features(option: object, name: str) -> FeatureExtractor:
    """Return the extractor of the instantiated `features` option `name`, or raise `DaugError` if it has none."""
    if isinstance(option, FeatureExtractor):
        return option
    if isinstance(option, FeatureMap):
        return FeatureMapExtractor(option)
    raise DaugError(f"features={name} is not a feature map; give it a method build(x, rng)")
