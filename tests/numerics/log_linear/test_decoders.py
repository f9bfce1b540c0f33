"""The decoders against their definitions."""

import math

import pytest
import torch

from daug_cli.numerics.log_linear.coordinates import compute_eta, compute_theta
from daug_cli.numerics.log_linear.decoders import decode_as_stated, decode_inverse
from daug_cli.numerics.log_linear.families import GridFamily
from daug_cli.numerics.log_linear.projection import project_onto_family

SHAPE = (3, 2, 4, 5)
BATCH_SIZE = 4
NEIGHBOUR_COUNT = 3


def sample_decoder_inputs():
    """Return latents in a family, (batch, cells), neighbours, (batch, k, cells), and the family."""
    rng = torch.Generator().manual_seed(0)
    family = GridFamily(SHAPE, 2, prototype=torch.empty(0, dtype=torch.float64))
    neighbours = torch.randn(BATCH_SIZE, NEIGHBOUR_COUNT, math.prod(SHAPE), generator=rng).double().softmax(2)
    theta = 0.3 * torch.randn(BATCH_SIZE, family.parameter_count, generator=rng).double()
    return family.compute_log_density(theta).softmax(1), neighbours, family


def test_inverse_decoder_output_projects_onto_latent():
    latent, neighbours, family = sample_decoder_inputs()
    q = decode_inverse(latent, neighbours, family)
    assert project_onto_family(q, family).exp().numpy() == pytest.approx(latent.numpy(), abs=1e-6)


def test_stated_decoder_has_neighbour_theta_and_latent_eta():
    latent, neighbours, family = sample_decoder_inputs()
    q = decode_as_stated(latent, neighbours, family)

    fixed_indices = family.free_indices[1:]  # θ at the origin only normalises
    mean_theta = compute_theta(neighbours.flatten(0, 1), SHAPE).view(BATCH_SIZE, NEIGHBOUR_COUNT, -1).mean(1)
    assert compute_theta(q, SHAPE)[:, fixed_indices].numpy() == pytest.approx(mean_theta[:, fixed_indices].numpy())
    eta_errors = compute_eta(q, SHAPE) - compute_eta(latent, SHAPE)
    assert eta_errors[:, family.free_mask == 0].abs().max() < 1e-12
