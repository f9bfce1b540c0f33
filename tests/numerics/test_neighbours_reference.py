"""The neighbour search against scikit-learn's, and its handling of ties."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from daug_cli.numerics.neighbours import find_nearest_others


@given(st.integers(2, 400), st.integers(1, 300), st.integers(1, 20), st.integers(0, 99))
def test_neighbours_match_scikit_learn(row_count, feature_count, neighbour_count, seed):
    points = np.random.default_rng(seed).normal(size=(row_count, feature_count))
    reference = NearestNeighbors(n_neighbors=min(neighbour_count, row_count - 1)).fit(points)
    expected = reference.kneighbors(return_distance=False)
    assert np.array_equal(find_nearest_others(points, neighbour_count), expected)


def test_row_is_own_neighbour_only_without_other_rows():
    assert find_nearest_others(np.ones((4, 2)), 2).tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]
    assert find_nearest_others(np.ones((1, 2)), 5).tolist() == [[0]]
