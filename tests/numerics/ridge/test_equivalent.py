"""The deterministic equivalent, against known limits."""

import numpy as np
import pytest

from daug_cli.numerics.ridge.equivalent import EquivalentSolver
from daug_cli.numerics.ridge.moments import SecondMoments, build_identity_moments

NOISE_VARIANCE = 0.25


def compute_unaugmented_risk(gram, n, ridge):
    """Return the risk of ridge regression for y = βᵀx + noise, where β is a unit vector with equal entries."""
    beta = np.full((len(gram), 1), len(gram) ** -0.5)
    moments = SecondMoments(gram, gram @ beta, (beta.T @ gram @ beta).item() + NOISE_VARIANCE)
    solver = EquivalentSolver(build_identity_moments(moments), moments)
    (solution,) = solver.solve_sizes([n], ridge, alpha=0.0, copy_count=np.inf)
    return solution.risk


@pytest.mark.parametrize("n", [20, 100, 400])
@pytest.mark.parametrize("ridge", [1e-8, 1e-3, 1.0])
def test_isotropic_risk_equals_the_marchenko_pastur_formula(n, ridge):
    feature_count = 100
    ratio = feature_count / n
    kappa = (ridge + ratio - 1 + np.sqrt((ridge + ratio - 1) ** 2 + 4 * ridge)) / 2
    amplification = 1 / (1 - ratio / (1 + kappa) ** 2)
    expected_bias = NOISE_VARIANCE + (kappa / (1 + kappa)) ** 2

    risk = compute_unaugmented_risk(np.eye(feature_count), n, ridge)

    assert risk.bias == pytest.approx(expected_bias, rel=1e-5)
    assert risk.risk == pytest.approx(expected_bias * amplification, rel=1e-5)


@pytest.mark.parametrize("n", [30, 40, 100])
def test_rank_deficient_features_have_the_risk_of_their_span(n):
    feature_count = 100
    rank = 40
    random_columns = np.random.default_rng(0).normal(size=(feature_count, rank - 1))
    basis = np.linalg.qr(np.column_stack([np.ones(feature_count), random_columns])).Q
    deficient = compute_unaugmented_risk(basis @ basis.T, n, ridge=1e-8)
    full_rank = compute_unaugmented_risk(np.eye(rank), n, ridge=1e-8)
    assert deficient.risk == pytest.approx(full_rank.risk, rel=1e-5)
