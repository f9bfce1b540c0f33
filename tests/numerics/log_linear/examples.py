"""Inputs that the tests of the log-linear modules share."""

import numpy as np
from hypothesis import strategies as st
from omegaconf import OmegaConf

from daug_cli.catalog import CONFIG_DIRECTORY

SAMPLE_COUNT = 3
SMALL_SHAPES = st.lists(st.integers(1, 5), min_size=1, max_size=4)


def load_pnl_preset(dataset_name):
    """Return the paper's PNL settings for a named data set."""
    return OmegaConf.load(CONFIG_DIRECTORY / f"dataset/{dataset_name}.yaml").preset.pnl


def sample_distributions(shape, seed=0, exponent=2):
    """Return random distributions, (SAMPLE_COUNT, *shape). A greater `exponent` gives more near-zero cells."""
    values = np.random.default_rng(seed).random((SAMPLE_COUNT, *shape)) ** exponent + 1e-7
    cells = values.reshape(SAMPLE_COUNT, -1)
    return (cells / cells.sum(1, keepdims=True)).reshape(values.shape)
