"""The dimensions of the families that the paper uses."""

import math

import pytest

from daug_cli.numerics.log_linear.families import count_parameters
from tests.numerics.log_linear.examples import load_pnl_preset

# The dimension of the base submanifold, and that of the decoder's local submanifold.
PAPER_DIMENSIONS = {
    "mnist": (17, 767),
    "cifar10": (1410, 2334),
    "speech_commands": (136, 3430),
    "sonar": (9, 30),
    "bankruptcy": (23, 72),
    "wine_quality": (10, 7),
}


@pytest.mark.parametrize("dataset_name", PAPER_DIMENSIONS)
def test_preset_dimensions_match_paper(dataset_name):
    preset = load_pnl_preset(dataset_name)
    base_dimension = count_parameters(preset.shape, preset.order)
    local_dimension = math.prod(preset.shape) - count_parameters(preset.shape, preset.decoder_order)
    assert (base_dimension, local_dimension) == PAPER_DIMENSIONS[dataset_name]
    assert preset.dim == base_dimension
