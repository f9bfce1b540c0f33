"""Short trainings of a network under a policy."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Generator, Tensor, nn

from daug_cli.advise.policies.media import list_batches, reduce_samples
from daug_cli.augment.policy import apply_policy
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.features.encoders.base import Encoder
from daug_cli.features.encoders.finetuning import HEAD_LEARNING_RATE, FinetuningNetwork
from daug_cli.operations.policy import Policy
from daug_cli.training.loop import Schedule, TrainingRun, train_networks
from daug_cli.training.small_cnn import SmallCnn
from daug_cli.training.stack import build_seeded_module

BATCH_SIZE = 32
WARMUP_FRACTION = 0.1
MIN_BATCH_NORM_MOMENTUM = 0.1
BATCH_NORM_DECAY_COUNT = 10  # the initial statistics decay by at least e to this power
CNN_LEARNING_RATE = 5e-3
CNN_WEIGHT_DECAY = 0.05
CNN_STEP_COUNT = 900
FINETUNING_STEP_COUNT = 150


class CosineSchedule(Schedule):
    """One epoch, in which the learning rate rises linearly and then decays as a cosine."""

    def compute_learning_rate(self, elapsed_epochs: float) -> float:
        """Return the learning rate after the fraction `elapsed_epochs` of the steps."""
        warmup_factor = min(1, 0.1 + elapsed_epochs / WARMUP_FRACTION)
        return self.learning_rate * warmup_factor * (1 + math.cos(math.pi * elapsed_epochs)) / 2


@dataclass(frozen=True, eq=False)
class NetworkTrainer:
    """How a network is trained: from scratch, or from `encoder`. Images are reduced to about `size` on a side."""

    media_format: MediaFormat
    size: int
    encoder: Encoder | None = None
    weights_classes: bool = True
    device: str = "cpu"

    @property
    def full_step_count(self) -> int:
        """The length of a training that no time limit shortens."""
        return FINETUNING_STEP_COUNT if self.encoder else CNN_STEP_COUNT

    def _build_network(self, train: Samples, seed: object) -> tuple[nn.Module, torch.optim.Optimizer, float]:
        """Return the network, its optimiser, and the peak learning rate."""
        example = self.media_format.load_batch(train.take(slice(1)))
        sample_rate = self.media_format.sample_rate if train.kind == "audio" else None
        if encoder := self.encoder:
            network = build_seeded_module(
                lambda: FinetuningNetwork(encoder, sample_rate or self.size, example, len(train.classes)), seed
            )
            return network.to(self.device), network.build_optimiser(), HEAD_LEARNING_RATE
        cnn = build_seeded_module(lambda: SmallCnn(example.shape[1], len(train.classes), sample_rate), seed)
        optimiser = torch.optim.AdamW(cnn.to(self.device).parameters(), weight_decay=CNN_WEIGHT_DECAY, fused=True)
        return cnn, optimiser, CNN_LEARNING_RATE

    def train_classifier(
        self, train: Samples, policy: Policy, step_count: int, seed: object
    ) -> Callable[[Samples], np.ndarray]:
        """Return the function from samples to class probabilities, (rows, classes), after training on `train`.

        The initial weights depend only on `seed`, so that policies are compared in pairs.
        """
        train = reduce_samples(train, self.size)
        network, optimiser, learning_rate = self._build_network(train, seed)
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm2d):  # a short training must also forget the initial statistics
                layer.momentum = min(1, max(MIN_BATCH_NORM_MOMENTUM, BATCH_NORM_DECAY_COUNT / step_count))
        x = torch.tensor(train.x, device=self.device)
        y = torch.tensor(train.y, dtype=torch.int64, device=self.device)
        row_weights = train.class_weights * len(train) if self.weights_classes else np.ones(len(train))
        weights = torch.tensor(row_weights, dtype=torch.float32, device=self.device)

        def compute_losses(member_rows: Tensor, rng: Generator) -> Tensor:
            rows = member_rows[0]
            batch = self.media_format.convert_to_batch(x.index_select(0, rows).float() * train.unit)
            if policy:
                batch = apply_policy(batch, policy, self.media_format, rng)
            return weights[rows] * nn.functional.cross_entropy(network(batch), y[rows], reduction="none")

        @torch.inference_mode()
        def predict_probabilities(test: Samples) -> np.ndarray:
            test = reduce_samples(test, self.size)
            batches = (self.media_format.load_batch(test.take(batch)) for batch in list_batches(test))
            return torch.cat([network(batch.to(self.device)).softmax(1) for batch in batches]).double().cpu().numpy()

        # All steps form one epoch, in which each row appears equally often.
        pass_count = math.ceil(step_count * BATCH_SIZE / len(train))
        repeated_rows = torch.arange(len(train), device=self.device).repeat(pass_count)
        schedule = CosineSchedule(1, BATCH_SIZE, learning_rate, max_step_count=step_count)
        train_networks([TrainingRun(network, optimiser, [repeated_rows], compute_losses, schedule, seed)])
        return predict_probabilities
