"""The random forest, against scikit-learn."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from daug_cli.evaluation.learners.forest import ForestLearner
from tests.evaluation.learners.problems import make_problem

TREE_COUNT = 400


def test_pruned_forest_matches_a_forest_grown_with_the_same_limit():
    problem = make_problem(load_breast_cancer, 80, has_class_weights=False)
    grid = [{"min_samples_split": 40}, {"min_samples_split": 2}]

    probabilities = ForestLearner(TREE_COUNT).predict_path(problem, grid)

    forests = [RandomForestClassifier(TREE_COUNT, random_state=0, **point) for point in grid]
    expected = [forest.fit(problem.x, problem.targets.argmax(1)).predict_proba(problem.test_x) for forest in forests]
    mean_differences = abs(probabilities[:, None] - expected).mean((2, 3))  # (daug's grid points, scikit-learn's)
    same_limit_difference = mean_differences.diagonal().max()
    assert same_limit_difference < 0.015
    assert same_limit_difference < mean_differences[0, 1] / 1.5
