"""The linear algebra on NumPy arrays, against SciPy."""

import numpy as np
import pytest
import scipy.linalg

from daug_cli.numerics.array_namespace import factorise_cholesky, solve_triangular


@pytest.mark.parametrize("is_upper", [False, True])
def test_triangular_solutions_match_scipy(is_upper):
    rng = np.random.default_rng(0)
    lower_matrices = np.tril(rng.normal(size=(4, 6, 6))) + 4 * np.eye(6)
    matrices = lower_matrices.mT if is_upper else lower_matrices
    vectors = rng.normal(size=(4, 6))
    expected = scipy.linalg.solve_triangular(matrices, vectors[..., None], lower=not is_upper)[..., 0]
    assert solve_triangular(matrices, vectors, is_upper) == pytest.approx(expected)


def test_indefinite_matrix_does_not_affect_rest_of_batch():
    matrices = np.array([[[1.0, 2.0], [2.0, 1.0]], [[4.0, 2.0], [2.0, 3.0]]])
    factors, is_factorised = factorise_cholesky(matrices)
    assert is_factorised.tolist() == [False, True]
    assert np.isfinite(factors).all()
    assert factors[1] == pytest.approx(scipy.linalg.cholesky(matrices[1], lower=True))
