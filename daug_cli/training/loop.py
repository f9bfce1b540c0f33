"""The training loop of classifiers and autoencoders, for a stack or a single network, on a CPU or a GPU."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import zip_longest

import torch
from torch import Generator, Tensor, nn

from daug_cli.core.parallel import split_into_batches
from daug_cli.core.progress import log_message, track_items
from daug_cli.core.seeds import derive_seed
from daug_cli.training.checkpoint import Checkpoint
from daug_cli.training.cuda import CapturedStep, iterate_on_stream
from daug_cli.training.stack import lock_global_generator
from daug_cli.training.state import TrainingState
from daug_cli.training.step import LossFunction, TrainingStep

CHECKPOINT_INTERVAL_SECONDS = 2  # the minimum time between writes, so that short epochs are not each saved
TRAINING_TO_SAVING_RATIO = 30  # the minimum, in time; a GPU trains an epoch about as fast as it is saved
DECAY_FACTOR = 0.1
PADDING_INDEX = -1


@dataclass(frozen=True)
class Schedule:
    """The epoch count, the batch size, and the initial learning rate with its step decay."""

    epoch_count: int
    batch_size: int
    learning_rate: float
    decay_epoch_count: float = math.inf  # epochs between multiplications of the learning rate by `DECAY_FACTOR`
    max_step_count: int | None = None  # an epoch ends early after this many batches

    def compute_learning_rate(self, elapsed_epochs: float) -> float:
        """Return the learning rate after `elapsed_epochs`, which may be fractional."""
        decay_count = int(elapsed_epochs / self.decay_epoch_count)
        return self.learning_rate * DECAY_FACTOR**decay_count

    def list_batches(self, row_count: int) -> list[slice]:
        """Return the slice of `row_count` shuffled rows that each step of an epoch trains on."""
        batches = split_into_batches(row_count, self.batch_size)[: self.max_step_count]
        if len(batches) > 1 and batches[-1].stop - batches[-1].start == 1:  # batch norm cannot train on one row
            batches[-2:] = [slice(batches[-2].start, batches[-1].stop)]
        return batches


def _shuffle_member_rows(member_rows: Sequence[Tensor], rng: Generator) -> tuple[Tensor, Tensor]:
    """Return each member's row indices in a random order, and which are not padding, both (members, rows).

    A member with fewer rows is padded at the end with its first row.
    """
    padded_rows = nn.utils.rnn.pad_sequence(list(member_rows), batch_first=True, padding_value=PADDING_INDEX)
    sort_keys = torch.rand(padded_rows.shape, generator=rng, device=padded_rows.device)
    sort_keys.masked_fill_(padded_rows == PADDING_INDEX, math.inf)
    shuffled_rows = padded_rows.gather(1, sort_keys.argsort(dim=1, stable=True))
    is_row = shuffled_rows != PADDING_INDEX
    return shuffled_rows.where(is_row, padded_rows[:, :1]), is_row


def _compute_row_weights(is_row: Tensor, batches: Sequence[slice]) -> Tensor:
    """Return weights, (members, rows in `batches`), that average a member's losses in each batch and omit padding."""
    batch_masks = [is_row[:, batch] for batch in batches]
    return torch.cat([mask / mask.sum(1, keepdim=True).clamp(min=1) for mask in batch_masks], 1)


def _restore_state(checkpoint: Checkpoint | None, network: nn.Module, optimiser: torch.optim.Optimizer) -> list[Tensor]:
    """Load any state in `checkpoint` into `network` and `optimiser`, and return the history of the completed epochs."""
    state = checkpoint.load() if checkpoint else None
    if state is None:
        return []
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    log_message(f"  continuing after epoch {len(state['history'])}")
    return state["history"]


@dataclass(eq=False)
class TrainingRun:
    """The training of each member of `network` on its rows.

    `member_rows` has each member's row indices, (rows,). `compute_scores` maps the number of completed epochs to a
    score for each member, by default 0. Every epoch has its own seed, so a run that resumes from `checkpoint` equals an
    uninterrupted one. `captures_graph` has an effect only on a GPU.
    """

    network: nn.Module
    optimiser: torch.optim.Optimizer
    member_rows: Sequence[Tensor]
    compute_losses: LossFunction
    schedule: Schedule
    seed: object
    checkpoint: Checkpoint | None = None
    compute_scores: Callable[[int], Tensor] | None = None
    captures_graph: bool = False

    def __post_init__(self) -> None:
        self.device = self.member_rows[0].device
        self.captures_graph = self.captures_graph and self.device.type == "cuda"
        self.history = _restore_state(self.checkpoint, self.network, self.optimiser)  # (2, members) for each epoch
        self._batches = self.schedule.list_batches(max(map(len, self.member_rows)))
        self._step = TrainingStep(self.optimiser, self.compute_losses, len(self.member_rows), self.device)
        self._next_save_time = time.monotonic() + CHECKPOINT_INTERVAL_SECONDS

    @property
    def remaining_step_count(self) -> int:
        """The number of steps in the epochs that are not completed."""
        return (self.schedule.epoch_count - len(self.history)) * len(self._batches)

    def iterate_steps(self, uses_global_generator: bool) -> Iterator[None]:
        """Train, and yield after each step."""
        step = self._step
        run_step = CapturedStep(step, self.optimiser) if self.captures_graph else step
        for epoch in range(len(self.history), self.schedule.epoch_count):
            if uses_global_generator:
                torch.manual_seed(derive_seed(self.seed, "dropout", epoch))
            step.rng.manual_seed(derive_seed(self.seed, "epoch", epoch))
            step.loss_sums.zero_()
            rows, is_row = _shuffle_member_rows(self.member_rows, step.rng)
            row_weights = _compute_row_weights(is_row, self._batches)
            self.network.train()
            for index, batch in enumerate(self._batches):
                step.set_learning_rate(self.schedule.compute_learning_rate(epoch + index / len(self._batches)))
                run_step(rows[:, batch], row_weights[:, batch], is_row[:, batch])
                yield
            self.network.eval()
            mean_losses = step.loss_sums / is_row[:, : self._batches[-1].stop].sum(1)
            scores = self.compute_scores(epoch + 1) if self.compute_scores else torch.zeros_like(mean_losses)
            self.history.append(torch.stack([mean_losses, scores]).cpu())
            self._save_state_if_due()
        self.network.eval()

    def _save_state_if_due(self) -> None:
        start_time = time.monotonic()
        if self.checkpoint is None or start_time < self._next_save_time:
            return
        self.checkpoint.save(
            TrainingState(
                network=self.network.state_dict(), optimiser=self.optimiser.state_dict(), history=self.history
            )
        )
        end_time = time.monotonic()
        interval = max(CHECKPOINT_INTERVAL_SECONDS, TRAINING_TO_SAVING_RATIO * (end_time - start_time))
        self._next_save_time = end_time + interval


def train_networks(runs: Sequence[TrainingRun], uses_global_generator: bool = False) -> list[Tensor]:
    """Complete `runs`, and return each one's mean loss and score in each epoch, (epochs, 2, members).

    Their steps alternate. On a GPU each has its own stream, so that their kernels overlap. A network that may have
    dropout needs `uses_global_generator`, which blocks other threads from building networks during training.
    """
    step_iterators = []
    for run in runs:
        steps = run.iterate_steps(uses_global_generator)
        needs_stream = run.device.type == "cuda" and (run.captures_graph or len(runs) > 1)
        step_iterators.append(iterate_on_stream(steps, run.device) if needs_stream else steps)
    step_count = max(run.remaining_step_count for run in runs)
    with lock_global_generator() if uses_global_generator else nullcontext():
        for _ in track_items(zip_longest(*step_iterators), "training", step_count):
            pass
    return [torch.stack(run.history) for run in runs]
