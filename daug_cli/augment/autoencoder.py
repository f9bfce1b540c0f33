"""New rows from an autoencoder, which decodes a training row's code plus Gaussian noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
lazy import torch
lazy from torch import Generator, Tensor, nn

from daug_cli.augment.generator import Context, Draw, NewRows, RowGenerator
from daug_cli.core.parallel import split_into_batches
from daug_cli.data.dataset import Samples
from daug_cli.settings import Count, NonNegative, Positive
from daug_cli.training.checkpoint import Checkpoint
lazy from daug_cli.training.architectures import build_dense_autoencoder, build_image_autoencoder
lazy from daug_cli.training.loop import Schedule, TrainingRun, train_networks
lazy from daug_cli.training.stack import build_seeded_module, stack_networks

DRAW_BATCH_SIZE = 256
DEFAULT_EPOCH_COUNT = 200
DEFAULT_MEDIA_EPOCH_COUNT = 100
DEFAULT_IMAGE_COMPRESSION_RATIO = 8
MIN_DEFAULT_HIDDEN_WIDTH = 8


def _load_network_inputs(train: Samples, rows: np.ndarray | slice, device: str) -> Tensor:
    """Return the `rows` of `train`, scaled by its `network_scaler`, as float32 of shape (rows, *sample shape)."""
    values = train.take(rows).values(np.float64 if train.kind == "table" else np.float32)
    values -= train.network_scaler.centre  # in place, since `scale_values` would copy all pixels as float64
    values /= train.network_scaler.scale
    return torch.from_numpy(values).float().to(device)


@dataclass(frozen=True, eq=False)
class _AutoencoderSampler:
    """The `Draw` of one member of a trained stack of autoencoders."""

    network: nn.Sequential
    member_count: int
    member_index: int
    train: Samples
    noise_deviation: float
    device: str

    def __call__(self, anchors: np.ndarray, rng: np.random.Generator) -> NewRows:
        train = self.train
        encoder, decoder = self.network
        x = np.empty((len(anchors), *train.x.shape[1:]))
        for batch in split_into_batches(len(anchors), DRAW_BATCH_SIZE):
            inputs = _load_network_inputs(train, anchors[batch], self.device)
            with torch.no_grad():  # a stack runs all its members, and only this one's output is used
                codes = encoder(torch.cat([inputs] * self.member_count))
                noise = self.noise_deviation * codes.new_tensor(rng.standard_normal(codes.shape))
                outputs = decoder(codes + noise).chunk(self.member_count)[self.member_index]
            x[batch] = train.network_scaler.restore_values(outputs.cpu().numpy().reshape(inputs.shape))
        return NewRows(x.clip(*train.observed_range), train.y[anchors], anchors[:, None])


class Autoencoder(RowGenerator):
    """`augment=autoencoder`: convolutional for images, and otherwise dense. None selects a default for the data."""

    dim: Count | None = None  # the hidden width of a dense autoencoder, or the size of an image's code
    code: Count = 3  # the size of a dense autoencoder's code
    noise: NonNegative = 0.05  # the standard deviation that is added to the code
    epochs: Count | None = None
    max_epochs: Count | None = None  # limits the default of `epochs`
    rate: Positive = 1e-3
    batch: Count = 64

    def resolve_epoch_count(self, train: Samples) -> int:
        """Return `epochs` if it is set, and otherwise the default for `train`, at most `max_epochs`."""
        if self.epochs:
            return self.epochs
        default_count = DEFAULT_MEDIA_EPOCH_COUNT if train.kind in ("image", "audio") else DEFAULT_EPOCH_COUNT
        return min(default_count, self.max_epochs or default_count)

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `RowGenerator.fit`."""
        return next(self.fit_each([train], context))

    def fit_each(self, trains: Sequence[Samples], context: Context) -> Iterator[Draw]:
        """Yield the result of `fit` for each of `trains`. Dense autoencoders are trained together, as one stack."""
        stack_size = 1 if trains[0].kind == "image" else len(trains)
        for stack_slice in split_into_batches(len(trains), stack_size):
            stack_trains = trains[stack_slice]
            network = self._train_stack(stack_trains, stack_slice.start, context)
            for member_index, train in enumerate(stack_trains):
                yield _AutoencoderSampler(network, len(stack_trains), member_index, train, self.noise, context.device)

    def _build_network(self, train: Samples) -> nn.Sequential:
        shape = train.x.shape[1:]
        entry_count = train.x[0].size
        if train.kind == "image":
            return build_image_autoencoder(shape, self.dim or entry_count // DEFAULT_IMAGE_COMPRESSION_RATIO)
        default_width = max(MIN_DEFAULT_HIDDEN_WIDTH, round(2 * entry_count**0.5))
        return build_dense_autoencoder(shape, self.dim or default_width, self.code)

    def _train_stack(self, trains: Sequence[Samples], first_index: int, context: Context) -> nn.Sequential:
        """Return a trained stack with a member for each of `trains`. `first_index` selects its seed and checkpoint."""
        seed = (context.seed, "autoencoder", first_index)
        build_network = partial(self._build_network, trains[0])
        members = [build_seeded_module(build_network, seed, index) for index in range(len(trains))]
        network = stack_networks(members).to(context.device)
        x = torch.cat([_load_network_inputs(train, slice(None), context.device) for train in trains])
        member_rows = torch.arange(len(x), device=context.device).split([len(train) for train in trains])

        def compute_losses(rows: Tensor, rng: Generator) -> Tensor:
            inputs = x.index_select(0, rows.ravel())
            return (network(inputs) - inputs.flatten(1)).square().mean(1)

        checkpoint = None
        if context.checkpoint:
            checkpoint = Checkpoint(context.checkpoint.path.with_suffix(f".{first_index}"))
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        schedule = Schedule(self.resolve_epoch_count(trains[0]), self.batch, self.rate)
        run = TrainingRun(
            network,
            optimiser,
            member_rows,
            compute_losses,
            schedule,
            seed,
            checkpoint,
            captures_graph=context.captures_graph,
        )
        train_networks([run])
        return cast(nn.Sequential, network)
