"""The stacked perceptrons, against a plain PyTorch training loop."""

from functools import partial

import pytest
import torch
from sklearn.datasets import load_wine

from daug_cli.evaluation.learners.mlp import HIDDEN_UNIT_COUNT, LEARNING_RATE, MlpLearner
from daug_cli.training.architectures import build_mlp
from daug_cli.training.stack import build_seeded_module
from tests.evaluation.learners.problems import make_problem


def predict_with_pytorch(problem, weight_decay, epoch_count):
    """Return the class probabilities, (test rows, classes), after full-batch training from the same initial weights."""
    build_network = partial(build_mlp, problem.x.shape[1:], [HIDDEN_UNIT_COUNT], problem.targets.shape[1])
    network = build_seeded_module(build_network, problem.seed, "weights")
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, weight_decay=weight_decay)
    x = torch.tensor(problem.x).float()
    labels = torch.tensor(problem.targets.argmax(1))
    weights = torch.tensor(problem.weights).float()
    for _ in range(epoch_count):
        optimiser.zero_grad()
        loss = weights @ torch.nn.functional.cross_entropy(network(x), labels, reduction="none")
        loss.backward()
        optimiser.step()
    return network(torch.tensor(problem.test_x).float()).softmax(1).detach().numpy()


def test_stack_member_matches_a_network_trained_alone():
    problem = make_problem(load_wine, 60)
    learner = MlpLearner()
    grid = learner.build_grid(problem.x, copy_count=0, extra_decades=0)

    _, second_path = learner.predict_paths([problem, problem], grid)

    for point, probabilities in zip(grid, second_path, strict=True):
        expected = predict_with_pytorch(problem, point["weight_decay"], point["epochs"])
        assert probabilities == pytest.approx(expected, abs=1e-3)
