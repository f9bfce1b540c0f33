"""θ and η against their definitions as dense matrix products."""

import pytest
import torch
from hypothesis import given

from daug_cli.numerics.log_linear.coordinates import compute_distribution, compute_eta, compute_theta
from experiments.dense_newton import build_design_matrix
from tests.numerics.log_linear.examples import SMALL_SHAPES, sample_distributions


@given(SMALL_SHAPES)
def test_coordinates_match_definitions(shape):
    p = torch.from_numpy(sample_distributions(shape)).flatten(1)
    design_matrix = build_design_matrix(shape, len(shape))
    theta = compute_theta(p, shape)
    assert theta.numpy() @ design_matrix.T == pytest.approx(p.log().numpy())
    assert compute_eta(p, shape).numpy() == pytest.approx(p.numpy() @ design_matrix)
    assert compute_distribution(theta, shape).numpy() == pytest.approx(p.numpy())
