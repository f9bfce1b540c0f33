"""Training one method on several repeats at once, and predicting their test rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Generator, Tensor, nn

from daug_cli.augment.generator import Context, NewRows
from daug_cli.augment.protocol import Augmenter
from daug_cli.classify.device_data import DeviceData
from daug_cli.classify.feature_layer import FeatureLayer
from daug_cli.classify.finetuning import EncoderInput, build_finetuning_network
from daug_cli.classify.models import Model, Pretrained
from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import split_into_batches
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Dataset, Samples
from daug_cli.evaluation.intervals import DIVERGED_LOSS
from daug_cli.evaluation.preprocessing import Preprocessor
from daug_cli.evaluation.splits import Split
from daug_cli.features.encoders.finetuning import FinetuningNetwork
from daug_cli.features.extractor import IDENTITY_EXTRACTOR, FeatureExtractor
from daug_cli.training.checkpoint import Checkpoint
from daug_cli.training.loop import Schedule, TrainingRun, train_networks
from daug_cli.training.stack import build_seeded_module, can_stack, stack_networks

MOMENTUM = 0.9
WEIGHT_DECAY = 5e-4
PREDICTION_BATCH_SIZE = 128
MAX_CURVE_ROW_COUNT = 1000  # scoring a convolutional network on more after each epoch could take longer than training


@dataclass(frozen=True)
class TrainingConfig:
    """Everything besides the data and the scheme that determines a trained classifier."""

    model: Model | Pretrained
    schedule: Schedule
    replacement_probability: float  # for a scheme that samples inputs, of each row
    precision: Literal["auto", "float32", "bfloat16"]
    seed: int
    device: str
    extractor: FeatureExtractor = IDENTITY_EXTRACTOR
    captures_graph: bool = False  # on a GPU


@dataclass(frozen=True)
class TrainingResult:
    """The trained stack, with a member for each repeat."""

    predictions: list[np.ndarray | None]  # each member's logits, (test rows, classes), or None if it diverged
    history: np.ndarray  # training loss and test accuracy, (epochs, 2, members)
    network: nn.Module


def is_bfloat16_faster(device: str) -> bool:
    """Return whether `device` has bfloat16 instructions. Without them it is emulated, and slower than float32."""
    if device != "cpu":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fit_preprocessor(samples: Samples, split: Split, config: TrainingConfig) -> Preprocessor:
    """Return the feature extractor of `config`, fitted to the training rows of `split`."""
    train = samples.take(split.train).impute_missing_values()
    return Preprocessor(train, config.extractor, create_numpy_rng(config.seed, "features"), device=config.device)


def _generate_rows(
    augmenter: Augmenter, samples: Samples, splits: Mapping[int, Split], context: Context
) -> Iterator[NewRows]:
    """Yield each repeat's added rows. If all repeats have the same training rows, the scheme is fitted once."""
    train_rows = [split.train for split in splits.values()]
    shares_rows = all(np.array_equal(rows, train_rows[0]) for rows in train_rows)
    if shares_rows:
        train = samples.take(train_rows[0]).impute_missing_values()
        trains = [train] * len(splits)
        draws = iter(list(augmenter.fit_each([train], context)) * len(splits))
    else:
        trains = [samples.take(rows).impute_missing_values() for rows in train_rows]
        draws = iter(augmenter.fit_each(trains, context))
    for repeat, train, draw in zip(splits, trains, draws, strict=True):
        rng = create_numpy_rng(context.seed, "generated", repeat)
        yield draw(augmenter.select_training_anchors(train, rng), rng)


def _build_network(model: Model | Pretrained, samples: Samples, input_shape: tuple[int, ...]) -> nn.Module:
    if isinstance(model, Pretrained):
        return build_finetuning_network(model.backbone, model.size, samples)
    return model.build(input_shape, len(samples.classes))


def _build_optimiser(network: nn.Module) -> torch.optim.Optimizer:
    if isinstance(network, FinetuningNetwork):
        return network.build_optimiser()
    return torch.optim.SGD(network.parameters(), momentum=MOMENTUM, weight_decay=WEIGHT_DECAY, fused=True)


class ClassifierStack:
    """One network for each repeat, stacked, with its data on the device."""

    def __init__(
        self,
        data: Dataset,
        splits: Mapping[int, Split],
        augmenter: Augmenter,
        config: TrainingConfig,
        checkpoint_directory: Path | None = None,
    ) -> None:
        self._splits = splits
        self._seed = (config.seed, min(splits))
        self._checkpoint_directory = checkpoint_directory
        self._augmenter = augmenter
        self._config = config
        samples = data.train
        input_shape = samples.x.shape[1:]
        preprocessors = []
        if not config.extractor.is_identity:
            preprocessors = [fit_preprocessor(samples, split, config) for split in splits.values()]
            input_shape = (preprocessors[0].feature_count,)

        build_network = partial(_build_network, config.model, samples, input_shape)
        members = [build_seeded_module(build_network, config.seed, "weights", repeat) for repeat in splits]
        if augmenter.capabilities.mixes_hidden_layers and not isinstance(members[0], nn.Sequential):
            raise DaugError("manifold_mixup blends between a model's blocks; have the model build an nn.Sequential")
        self._is_dense = can_stack(members[0])
        self.network = stack_networks(members).to(config.device)
        self.optimiser = _build_optimiser(self.network)
        uses_bfloat16 = config.precision == "bfloat16"
        if config.precision == "auto":
            uses_bfloat16 = not self._is_dense and is_bfloat16_faster(config.device)
        self._autocast = torch.autocast(torch.device(config.device).type, torch.bfloat16, enabled=uses_bfloat16)

        added_rows = []
        if augmenter.capabilities.added_row_fraction:
            context = Context(
                self._seed,
                config.device,
                self._get_checkpoint("generator"),
                requires_torch_rng=True,
                captures_graph=config.captures_graph,
            )
            added_rows = list(_generate_rows(augmenter, samples, splits, context))
        self.data = DeviceData(data, list(splits.values()), added_rows, config.device)
        if preprocessors:
            blocks = list(self.network) if type(self.network) is nn.Sequential else [self.network]
            self.network = nn.Sequential(FeatureLayer(preprocessors, self.data.network_scaler), *blocks)
        elif isinstance(config.model, Pretrained):
            self.network = nn.Sequential(EncoderInput(self.data.network_scaler, self.data.media_format), self.network)

    def _get_checkpoint(self, name: str) -> Checkpoint | None:
        if self._checkpoint_directory is None:
            return None
        return Checkpoint(self._checkpoint_directory / f"{name}-{min(self._splits)}")

    def compute_losses(self, rows: Tensor, rng: Generator) -> Tensor:
        """Return the training losses, (members · batch,), of the augmented `rows`, (members, batch)."""
        batch = self.data.gather_batch(rows, self._config.replacement_probability)
        x = self.data.standardise_values(self._augmenter.transform_batch(batch, rng))
        with self._autocast:
            return self._augmenter.compute_losses(self.network, x, batch, rng)

    @torch.no_grad()
    def predict_logits(self, rows: Tensor) -> Tensor:
        """Return the logits, (members, rows, classes), of the test `rows`, (members, rows) padded with -1."""
        batch_logits = []
        for batch in split_into_batches(rows.shape[1], PREDICTION_BATCH_SIZE):
            values = self.data.gather_values(self.data.test_x, rows[:, batch].clamp(min=0))
            with self._autocast:
                logits = self.network(self.data.standardise_values(values))
            batch_logits.append(logits.float().view(len(rows), -1, logits.shape[-1]))
        return torch.cat(batch_logits, 1)

    def compute_test_accuracy(self, epoch: int) -> Tensor:
        """Return each member's accuracy, (members,), for the training curve."""
        rows = self.data.test_rows
        if not self._is_dense:
            stride = -(-rows.shape[1] // MAX_CURVE_ROW_COUNT)
            rows = rows[:, ::stride]
        is_row = rows >= 0
        is_correct = self.predict_logits(rows).argmax(2) == self.data.test_y[rows]
        return (is_correct & is_row).sum(1) / is_row.sum(1)

    def build_run(self) -> TrainingRun:
        """Return the training of the stack, which continues from any checkpoint."""
        return TrainingRun(
            self.network,
            self.optimiser,
            self.data.member_rows,
            self.compute_losses,
            self._config.schedule,
            self._seed,
            self._get_checkpoint("classifier"),
            self.compute_test_accuracy,
            self._config.captures_graph,
        )

    def build_result(self, history: np.ndarray) -> TrainingResult:
        """Return the predictions of the trained stack, whose `history` is (epochs, 2, members)."""
        padded_logits = self.predict_logits(self.data.test_rows).cpu().numpy()
        peak_losses = history[:, 0].max(0)
        predictions: list[np.ndarray | None] = []
        for member, split in enumerate(self._splits.values()):
            logits = padded_logits[member, : len(split.test)]
            has_converged = np.isfinite(logits).all() and peak_losses[member] < DIVERGED_LOSS
            predictions.append(logits if has_converged else None)
        return TrainingResult(predictions, history, self.network)


def train_classifier_stacks(
    data: Dataset,
    splits_by_stack: Sequence[Mapping[int, Split]],
    augmenter: Augmenter,
    config: TrainingConfig,
    checkpoint_directory: Path | None = None,
) -> list[TrainingResult]:
    """Train a stack for each of `splits_by_stack`, with a classifier for each split, and predict its test rows.

    Splits are keyed by repeat, and on a GPU the stacks train concurrently. Test rows index `data.test` if it exists,
    and otherwise `data.train`. A repeat's initial weights depend only on the seed and the repeat, so all methods share
    them.
    """
    stacks = [ClassifierStack(data, splits, augmenter, config, checkpoint_directory) for splits in splits_by_stack]
    histories = train_networks([stack.build_run() for stack in stacks], uses_global_generator=True)
    return [stack.build_result(history.numpy()) for stack, history in zip(stacks, histories, strict=True)]
