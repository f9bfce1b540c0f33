"""A random forest at every `min_samples_split`, from one set of fully grown scikit-learn trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.tree import DecisionTreeRegressor

from daug_cli.core.seeds import derive_seed
from daug_cli.evaluation.learners.base import Hyperparameters, Learner, Problem, list_geometric_counts

REGRESSION_FEATURE_FRACTION = 0.33


@dataclass(frozen=True, eq=False)
class _Nodes:
    """The nodes of all the trees, numbered consecutively."""

    parents: np.ndarray  # (nodes,), -1 for a root
    sizes: np.ndarray  # (nodes + 1,) training rows; the last is infinite, and stands for the parent of a root
    values: np.ndarray  # (nodes, outputs)
    test_leaves: np.ndarray  # (trees, test rows)


def _grow_trees(problem: Problem, tree_count: int) -> _Nodes:
    rng = np.random.RandomState(derive_seed(problem.seed, "forest") % 2**32)
    x = np.asfortranarray(problem.x, np.float32)
    test_x = np.ascontiguousarray(problem.test_x, np.float32)
    max_features = "sqrt" if problem.is_classification else REGRESSION_FEATURE_FRACTION
    # Squared error on one-hot targets is the Gini index, so a regressor also serves for classes.
    regressor = DecisionTreeRegressor(max_features=max_features, random_state=rng)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        bootstrap_counts = rng.multinomial(len(x), problem.weights, tree_count).astype(float)
        trees = [regressor.fit(x, problem.targets, counts, check_input=False).tree_ for counts in bootstrap_counts]
    offsets = np.cumsum([0, *(tree.node_count for tree in trees)])
    parents = np.full(offsets[-1], -1)
    for offset, tree in zip(offsets, trees, strict=False):
        inner_nodes = np.flatnonzero(tree.children_left > 0)
        parents[offset + tree.children_left[inner_nodes]] = offset + inner_nodes
        parents[offset + tree.children_right[inner_nodes]] = offset + inner_nodes
    return _Nodes(
        parents=parents,
        sizes=np.concatenate([*(tree.n_node_samples for tree in trees), [np.inf]]),
        values=np.concatenate([tree.value[..., 0] for tree in trees]),
        test_leaves=np.array([tree.apply(test_x) for tree in trees]) + offsets[:-1, None],
    )


@dataclass(frozen=True)
class ForestLearner(Learner):
    """Stopping at the first node that is too small to split predicts as a tree grown with that limit would."""

    is_fast = False
    tree_count: int = 50

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return powers of 2, up to half the rows of `x`, (rows, features), with their copies."""
        counts = list_geometric_counts((1 + copy_count) * len(x) // 4, 2)
        return [{"min_samples_split": 2 * count} for count in counts]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return the predicted targets, (grid points, test rows, outputs)."""
        nodes = _grow_trees(problem, self.tree_count)
        min_sizes = [point["min_samples_split"] for point in grid]
        test_nodes = nodes.test_leaves
        predictions = {}
        for min_size in sorted(min_sizes):
            while True:
                parents = nodes.parents[test_nodes]
                is_pruned = nodes.sizes[parents] < min_size
                if not is_pruned.any():
                    break
                test_nodes = np.where(is_pruned, parents, test_nodes)
            predictions[min_size] = nodes.values[test_nodes].mean(0)
        return np.array([predictions[min_size] for min_size in min_sizes])
