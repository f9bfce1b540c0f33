"""The training loop. tests/classify/test_fitting.py compares it with a plain PyTorch loop."""

import pytest
import torch

from daug_cli.training.loop import Schedule, TrainingRun, train_networks


def test_step_limit_ends_each_epoch_early():
    network = torch.nn.Linear(1, 1)
    batch_sizes = []

    def compute_constant_losses(rows, rng):
        batch_sizes.append(rows.numel())
        return network(torch.ones(rows.numel(), 1)).ravel() * 0 + 3

    optimiser = torch.optim.SGD(network.parameters())
    schedule = Schedule(epoch_count=2, batch_size=10, learning_rate=0.1, max_step_count=3)
    (history,) = train_networks(
        [TrainingRun(network, optimiser, [torch.arange(100)], compute_constant_losses, schedule, seed=0)]
    )
    assert batch_sizes == [10] * 6
    assert history[:, 0] == pytest.approx(3)
