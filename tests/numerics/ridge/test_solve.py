"""The ridge solvers, against direct solves."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from daug_cli.numerics.ridge.solve import solve_shifted_systems


@given(size=st.integers(1, 12), shift_count=st.integers(1, 8), seed=st.integers(0, 99))
def test_shifted_systems_equal_direct_solves(size, shift_count, seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(size, 4))
    right_side = rng.normal(size=(size, 2))
    shifts = rng.uniform(0.01, 2, shift_count)
    matrix = root @ root.T
    expected = np.stack([np.linalg.solve(matrix + shift * np.eye(size), right_side) for shift in shifts], axis=1)
    np.testing.assert_allclose(solve_shifted_systems(matrix, right_side, shifts), expected, atol=1e-9)
