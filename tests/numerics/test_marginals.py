"""`MarginalMap` against `np.interp` on each column."""

import numpy as np
import pytest

from daug_cli.numerics.marginals import MarginalMap


@pytest.mark.parametrize("row_count", [2, 64, 500])
def test_map_and_inverse_equal_interpolation_of_each_column(row_count):
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(row_count, 5))
    source = np.column_stack([normal[:, 0], np.exp(5 * normal[:, 1]), normal[:, 2].round(), 0 * normal[:, 3:]])
    source[:, 4] = np.nan  # this column has no knots
    marginal_map = MarginalMap.match_quantiles(source, rng.normal(size=source.shape).round(1))
    non_finite = np.array([[np.nan] * 4 + [0], [np.inf] * 4 + [0], [-np.inf] * 4 + [0]])
    values = np.vstack([source, rng.normal(0, 3, (20_000, 5)).round(2), non_finite])

    for tested_map in (marginal_map, marginal_map.inverse):
        expected = values.copy()
        for column, (inputs, outputs) in tested_map.knots.items():
            expected[:, column] = np.interp(values[:, column], inputs, outputs)
        expected[np.isnan(values)] = np.nan
        np.testing.assert_allclose(tested_map.map_values(values), expected, rtol=1e-12, atol=1e-15)
    assert sorted(marginal_map.knots) == [0, 1, 2, 3]
