"""A perceptron with one hidden layer, regularised by weight decay and early stopping. Many are trained as one stack."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
lazy import torch
lazy from torch import Generator, Tensor

from daug_cli.evaluation.learners.base import Hyperparameters, Learner, Problem
lazy from daug_cli.training.architectures import build_mlp
lazy from daug_cli.training.loop import Schedule, TrainingRun, train_networks
lazy from daug_cli.training.stack import build_seeded_module, stack_networks

HIDDEN_UNIT_COUNT = 32
LEARNING_RATE = 0.02
BATCH_SIZE = 256
MAX_STEPS_PER_EPOCH = 8
WEIGHT_DECAYS = (0.05, 0.002)
EPOCH_COUNTS = (5, 12, 30, 60)


def _concatenate_arrays(arrays: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays, dtype=np.float32))


def _build_schedule(problems: Sequence[Problem], epoch_count: int) -> Schedule:
    """The number of steps depends only on the original rows, so that copies bring no additional training."""
    step_count = min(-(-problems[0].original_row_count // BATCH_SIZE), MAX_STEPS_PER_EPOCH)
    rows_per_step = -(-max(len(problem.x) for problem in problems) // step_count)
    originals_per_step = -(-max(problem.original_row_count for problem in problems) // step_count)
    batch_size = min(rows_per_step, max(BATCH_SIZE, originals_per_step))
    return Schedule(epoch_count, batch_size, LEARNING_RATE, max_step_count=step_count)


def _train_stack(problems: Sequence[Problem], decays: np.ndarray, epoch_counts: set[int]) -> dict[int, np.ndarray]:
    """Train one network for each problem, with `decays`, (problems,).

    Return the predictions, (problems, padded test rows, outputs), after each of `epoch_counts`.
    """
    first = problems[0]
    build_network = partial(build_mlp, first.x.shape[1:], [HIDDEN_UNIT_COUNT], first.targets.shape[1])
    network = stack_networks([build_seeded_module(build_network, problem.seed, "weights") for problem in problems])
    x = _concatenate_arrays([problem.x for problem in problems])
    targets = _concatenate_arrays([problem.targets for problem in problems])
    weights = _concatenate_arrays([problem.weights * len(problem.x) for problem in problems])
    test_inputs = [torch.tensor(problem.test_x, dtype=torch.float32) for problem in problems]
    test_x = torch.nn.utils.rnn.pad_sequence(test_inputs, batch_first=True)
    predictions: dict[int, np.ndarray] = {}

    def compute_losses(rows: Tensor, rng: Generator) -> Tensor:
        indices = rows.ravel()
        # Outputs are transposed, since a softmax along a short last axis is many times slower.
        outputs = network(x.index_select(0, indices)).T.contiguous()
        expected = targets.index_select(0, indices).T
        terms = -expected * outputs.log_softmax(0) if first.is_classification else (outputs - expected) ** 2
        return weights.index_select(0, indices) * terms.sum(0)

    def record_predictions(epoch: int) -> Tensor:
        if epoch in epoch_counts:
            outputs = network(test_x.flatten(0, 1)).detach().view(*test_x.shape[:2], -1)
            predictions[epoch] = (outputs.softmax(2) if first.is_classification else outputs).numpy()
        return torch.zeros(len(problems))

    # Adam's own weight decay is one number for the whole stack, so each member's is added to its gradient.
    member_decays = torch.tensor(decays, dtype=torch.float32).view(-1, 1, 1)
    for parameter in network.parameters():
        parameter.register_hook(partial(torch.addcmul, tensor1=member_decays, tensor2=parameter.detach()))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    member_rows = torch.arange(len(x)).split([len(problem.x) for problem in problems])
    schedule = _build_schedule(problems, max(epoch_counts))
    run = TrainingRun(network, optimiser, member_rows, compute_losses, schedule, first.seed, None, record_predictions)
    train_networks([run])
    return predictions


class MlpLearner(Learner):
    """One training for each weight decay gives the predictions at every number of epochs."""

    is_fast = False
    fits_jointly = True

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return every combination of `WEIGHT_DECAYS` and `EPOCH_COUNTS`."""
        return [{"weight_decay": decay, "epochs": epochs} for decay, epochs in product(WEIGHT_DECAYS, EPOCH_COUNTS)]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return the predicted targets, (grid points, test rows, outputs)."""
        return self.predict_paths([problem], grid)[0]

    def predict_paths(self, problems: Sequence[Problem], grid: Sequence[Hyperparameters]) -> list[np.ndarray]:
        """Return the result of `predict_path` for each of `problems`, from one stack."""
        decays = list(dict.fromkeys(point["weight_decay"] for point in grid))
        epoch_counts = {int(point["epochs"]) for point in grid}
        predictions = _train_stack([*problems] * len(decays), np.repeat(decays, len(problems)), epoch_counts)
        point_predictions = []
        for point in grid:
            by_decay = np.split(predictions[int(point["epochs"])], len(decays))
            point_predictions.append(by_decay[decays.index(point["weight_decay"])])
        paths = np.stack(point_predictions, axis=1)
        return [path[:, : len(problem.test_x)] for path, problem in zip(paths, problems, strict=True)]
