"""Ridge and logistic regression, against scikit-learn."""

import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression, Ridge

from daug_cli.evaluation.learners.linear import LogisticLearner, RidgeLearner
from tests.evaluation.learners.problems import make_problem

GRID = [{"ridge": 10}, {"ridge": 0.1}, {"ridge": 1e-3}]


def predict_with_scikit_learn(problem, inverse_regularisation):
    model = LogisticRegression(C=inverse_regularisation, tol=1e-10, max_iter=10_000)
    return model.fit(problem.x, problem.targets.argmax(1), problem.weights).predict_proba(problem.test_x)


@pytest.mark.parametrize("train_size", [12, 100])
def test_ridge_path_equals_scikit_learn(train_size):
    problem = make_problem(load_wine, train_size)
    for point, predictions in zip(GRID, RidgeLearner().predict_path(problem, GRID), strict=True):
        expected = Ridge(point["ridge"]).fit(problem.x, problem.targets, problem.weights).predict(problem.test_x)
        assert predictions == pytest.approx(expected)


@pytest.mark.parametrize("train_size", [12, 100])
def test_logistic_path_matches_scikit_learn(train_size):
    problem = make_problem(load_wine, train_size)
    for point, probabilities in zip(GRID, LogisticLearner().predict_path(problem, GRID), strict=True):
        assert probabilities == pytest.approx(predict_with_scikit_learn(problem, 1 / point["ridge"]), abs=0.02)


def test_binary_logistic_matches_scikit_learn_with_twice_the_c():
    problem = make_problem(load_breast_cancer, 100)
    (probabilities,) = LogisticLearner().predict_path(problem, [{"ridge": 0.1}])
    assert probabilities == pytest.approx(predict_with_scikit_learn(problem, 2 / 0.1), abs=0.005)
