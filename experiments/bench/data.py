"""Real data where `DATA_DIRECTORY` has it, and otherwise uniform noise of the same shape, labelled as such."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from daug_cli.data.arrays import read_arrays
from daug_cli.data.dataset import DataUnavailableError, Kind, Samples
from daug_cli.data.directories import open_directory
from experiments.named import DATA_DIRECTORY, load_named_dataset

CIFAR_SUBSET_PATH = DATA_DIRECTORY / "cifar10_subset.npz"
SPEECH_SUBSET_PATH = DATA_DIRECTORY / "speech_commands_subset"
SPEECH_SAMPLE_RATE = 4000


@dataclass(frozen=True)
class NoiseSpecification:
    """The kind and the size of the noise that replaces a missing data set."""

    kind: Kind
    sample_shape: tuple[int, ...]
    row_count: int = 1200


NOISE_SPECIFICATIONS = {
    "cifar10": NoiseSpecification("image", (32, 32, 3), row_count=5000),
    "speech_commands": NoiseSpecification("audio", (SPEECH_SAMPLE_RATE,)),
    "sonar": NoiseSpecification("table", (60,), row_count=208),
    "bankruptcy": NoiseSpecification("table", (95,)),
    "wine_quality": NoiseSpecification("table", (11,)),
}


def _generate_noise(specification: NoiseSpecification) -> Samples:
    x = np.random.default_rng(0).random((specification.row_count, *specification.sample_shape), np.float32)
    return Samples(x, np.arange(len(x)) % 2, specification.kind, ("a", "b"))


@cache
def load_benchmark_samples(name: str) -> tuple[str, Samples]:
    """Return a label for the data that is used in place of the data set `name`, and its training samples."""
    if name == "mnist":
        return "mnist_5k", load_named_dataset("mnist_5k").train
    if name == "cifar10" and CIFAR_SUBSET_PATH.exists():
        return name, read_arrays(CIFAR_SUBSET_PATH).train
    if name == "speech_commands" and SPEECH_SUBSET_PATH.exists():
        data, _ = open_directory(SPEECH_SUBSET_PATH).load_samples(0, rate=SPEECH_SAMPLE_RATE, seconds=1)
        return name, data.train
    specification = NOISE_SPECIFICATIONS[name]
    if specification.kind == "table":
        with suppress(DataUnavailableError):
            return name, load_named_dataset(name).train
    return f"noise shaped as {name}", _generate_noise(specification)
