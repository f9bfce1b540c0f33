"""k nearest neighbours, against scikit-learn."""

import pytest
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsRegressor

from daug_cli.evaluation.learners.neighbours import NeighboursLearner
from tests.evaluation.learners.problems import make_problem


def test_neighbours_path_equals_scikit_learn():
    problem = make_problem(load_wine, 60, has_class_weights=False)
    grid = [{"neighbors": 7}, {"neighbors": 1}]
    for point, predictions in zip(grid, NeighboursLearner().predict_path(problem, grid), strict=True):
        expected = KNeighborsRegressor(point["neighbors"]).fit(problem.x, problem.targets).predict(problem.test_x)
        assert predictions == pytest.approx(expected, abs=1e-7)
