"""The synthetic population and the schemes that the ridge tests share."""

import numpy as np

from daug_cli.augment.elementwise import Heteroskedastic, Masking, Noise, SaltPepper
from daug_cli.augment.mixture import Mixture
from daug_cli.data.dataset import Samples
from daug_cli.data.tasks import Task
from daug_cli.features.extractor import IDENTITY_EXTRACTOR
from daug_cli.ridge.population import Population

INPUT_COUNT = 8
OUTPUT_COUNT = 2
TEST_ROW_COUNT = 100
FIXED_GAIN_SCHEMES = [Noise(sigma=0.5), Masking(keep=0.7), SaltPepper(keep=0.7, sigma=0.5), Heteroskedastic(sigma=0.5)]
RANDOM_GAIN_SCHEMES = [
    Heteroskedastic(sigma=0.5, change_labels=True),
    Mixture(first=Masking(keep=0.4), second=Noise(sigma=0.5), slope=2.0),
]


def build_population(row_count=300, extractor=IDENTITY_EXTRACTOR):
    """Return `row_count` anisotropic Gaussian rows with noisy non-linear targets, and `TEST_ROW_COUNT` test rows."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(row_count + TEST_ROW_COUNT, INPUT_COUNT)) * rng.uniform(0.5, 2, INPUT_COUNT)
    signal = np.tanh(x @ rng.normal(size=(INPUT_COUNT, OUTPUT_COUNT)) / INPUT_COUNT**0.5)
    samples = Samples(x, signal + 0.2 * rng.normal(size=signal.shape), "vector")
    train = samples.take(slice(row_count))
    test = samples.take(slice(row_count, None))
    return Population(train, test, Task(), extractor, seed=0)
