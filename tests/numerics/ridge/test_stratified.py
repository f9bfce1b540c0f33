"""The stratified equivalent, against the two forms that are its limits."""

import numpy as np
import pytest

from daug_cli.augment.adapters import InputAugmenter
from daug_cli.augment.elementwise import Masking
from daug_cli.numerics.ridge import equivalent
from daug_cli.numerics.ridge.equivalent import EquivalentSolver, StratifiedSolver
from daug_cli.numerics.ridge.moments import build_identity_moments
from daug_cli.numerics.ridge.per_sample import BlockBatch, Blocks, compute_per_sample_risk
from daug_cli.numerics.ridge.risk import Point
from daug_cli.ridge.moments import compute_closed_form_moments
from daug_cli.ridge.strata import split_into_strata
from tests.ridge.populations import build_population


@pytest.mark.parametrize("copy_count", [3, np.inf])
@pytest.mark.parametrize("ridge", [1e-8, 0.1])
def test_equal_strata_give_the_global_form(ridge, copy_count):
    population = build_population()
    moments = compute_closed_form_moments(population, InputAugmenter(Masking(keep=0.7)))
    solvers = [
        StratifiedSolver([moments] * 2, np.array([0.3, 0.7]), population.test_moments, None),
        EquivalentSolver(moments, population.test_moments),
    ]
    actual, expected = (
        [item.risk.risk for item in solver.solve_sizes([4, 8, 30], ridge, 0.5, copy_count)] for solver in solvers
    )
    assert actual == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("max_condition_number", [0, np.inf], ids=["float64", "float32"])
@pytest.mark.parametrize("n", [5, 20])
def test_a_stratum_for_each_row_gives_the_per_sample_form(monkeypatch, n, max_condition_number):
    monkeypatch.setattr(equivalent, "MAX_FLOAT32_CONDITION_NUMBER", max_condition_number)
    population = build_population(row_count=40)
    strata = [build_identity_moments(stratum.train_moments) for stratum in split_into_strata(population, 64)]
    solver = StratifiedSolver(strata, np.full(40, 1 / 40), population.test_moments, None)
    point = Point(n, 0.05, 0.0, np.inf)
    solution, _ = solver.solve_point(point)

    x, y = population.encode_rows(slice(None))
    blocks = Blocks([BlockBatch(x[:, None], y[:, None])], None)
    expected = compute_per_sample_risk(blocks, population.test_moments, point, np.eye(x.shape[1]), lambda: None)
    assert solution.risk.bias == pytest.approx(expected.bias, rel=2e-3)
    assert solution.risk.variance == pytest.approx(expected.variance, rel=2e-3)


@pytest.mark.parametrize("ridge", [1e-11, 1e-9, 1e-6, 1e-3])
def test_warm_started_path_through_the_interpolation_threshold_equals_cold_starts(ridge):
    population = build_population()
    strata = [build_identity_moments(stratum.train_moments) for stratum in split_into_strata(population, 6)]
    solver = StratifiedSolver(strata, np.full(6, 1 / 6), population.test_moments, None)
    for solution in solver.solve_sizes([2, 7, 8, 9, 16], ridge, 0.0, np.inf):
        assert solution.risk.risk == pytest.approx(solver.solve_point(solution.point)[0].risk.risk, rel=0.01)
