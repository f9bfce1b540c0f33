"""Sampled moments, against closed forms."""

import numpy as np
import pytest

from daug_cli.augment.adapters import InputAugmenter
from daug_cli.ridge.moments import compute_closed_form_moments, estimate_moments
from tests.ridge.populations import FIXED_GAIN_SCHEMES, build_population


def expand_grams(moments):
    """Return Σ_ab, (2, 2, p, p)."""
    return np.tensordot(moments.coefficients, moments.matrices, 1)


@pytest.mark.parametrize("scheme", FIXED_GAIN_SCHEMES)
def test_moments_from_two_copies_of_each_row_are_unbiased(scheme):
    population = build_population(row_count=60_000)
    augmenter = InputAugmenter(scheme)
    exact = compute_closed_form_moments(population, augmenter)
    sampled = estimate_moments(population, augmenter, draw_count=1, seed=0)

    np.testing.assert_allclose(expand_grams(sampled), expand_grams(exact), atol=0.04)
    np.testing.assert_allclose(sampled.copy_covariance, np.diag(exact.copy_covariance), atol=0.04)
    np.testing.assert_allclose(sampled.cross, exact.cross, atol=0.01)
    uncorrected_bias = exact.copy_covariance.max() / 2
    assert uncorrected_bias > 0.1
