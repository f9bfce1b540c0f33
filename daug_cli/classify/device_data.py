"""The samples of a stack of classifiers, on the training device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from daug_cli.augment.generator import NewRows
from daug_cli.augment.training_batch import TrainingBatch
from daug_cli.data.dataset import Dataset, Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.data.sample_layout import SampleLayout
from daug_cli.data.scaling import Scaler
from daug_cli.evaluation.splits import Split


class DeviceData:
    """All rows in their stored dtype, each member's row indices, and the statistics of its real training rows.

    `member_rows` has each member's indices into `x`, and `test_rows`, (members, rows) padded with -1, into `test_x`.
    """

    def __init__(self, data: Dataset, splits: Sequence[Split], added_rows: Sequence[NewRows], device: str) -> None:
        samples = data.train
        self._device = device
        self._unit = samples.unit
        self.media_format = MediaFormat.from_samples(samples)
        self._class_count = int(samples.y.max()) + 1
        # A table's column may have a large offset, so it stays in float64 until it is standardised.
        self._dtype = torch.float64 if samples.kind == "table" else torch.float32
        self._has_missing_values = samples.has_missing_values or (data.test or samples).has_missing_values

        x = np.concatenate([samples.x, *(samples.convert_to_stored(new.x) for new in added_rows)])
        self.x = torch.from_numpy(x).to(device)
        self.y = self._copy_to_device(np.concatenate([samples.y, *(new.y for new in added_rows)]))
        self.member_rows = [self._copy_to_device(rows) for rows in _list_member_rows(samples, splits, added_rows)]
        self.test_x = self.x if data.test is None else self._copy_to_device(data.test.x)
        self.test_y = self.y if data.test is None else self._copy_to_device(data.test.y)
        test_rows = [self._copy_to_device(split.test) for split in splits]
        self.test_rows = nn.utils.rnn.pad_sequence(test_rows, batch_first=True, padding_value=-1)
        self._fit_statistics(samples, splits)

    def _copy_to_device(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._device)

    def _fit_statistics(self, samples: Samples, splits: Sequence[Split]) -> None:
        """Store each statistic as (members, 1, *sample shape)."""
        statistics = np.empty((5, len(splits), 1, *samples.x.shape[1:]))
        for member, split in enumerate(splits):
            train = samples.take(split.train).impute_missing_values()
            statistics[0, member] = train.network_scaler.centre
            statistics[1, member] = train.network_scaler.scale
            statistics[2, member] = train.input_scaler.centre
            statistics[3, member] = train.input_scaler.scale
            statistics[4, member] = train.deviation
        tensors = self._copy_to_device(statistics).to(self._dtype)
        self.network_scaler = Scaler(tensors[0], tensors[1])
        self._input_scaler = Scaler(tensors[2], tensors[3])
        hidden = np.zeros(samples.x.shape[1:], bool)
        self._layout = SampleLayout(samples.kind, hidden, self._input_scaler, member_count=len(splits))
        self._deviation = tensors[4]

    def gather_values(self, x: Tensor, rows: Tensor) -> Tensor:
        """Return the `rows`, (members, batch), of `x` or `test_x` in original units, (members, batch, *shape)."""
        values = x.index_select(0, rows.ravel()).view(*rows.shape, *x.shape[1:]).to(self._dtype)
        if self._unit != 1:
            values.mul_(self._unit)
        if self._has_missing_values:
            values = values.where(~values.isnan(), self._input_scaler.centre)
        return values

    def gather_batch(self, rows: Tensor, replacement_probability: float) -> TrainingBatch:
        """Return the training batch with the indices `rows`, (members, batch)."""
        return TrainingBatch(
            values=self.gather_values(self.x, rows),
            labels=self.y[rows.ravel()],
            class_count=self._class_count,
            layout=self._layout,
            deviation=self._deviation,
            replacement_probability=replacement_probability,
            media_format=self.media_format,
        )

    def standardise_values(self, values: Tensor) -> Tensor:
        """Return `values`, (members, batch, *shape), as a network's float32 inputs, (members · batch, *shape)."""
        return self.network_scaler.scale_values(values).float().flatten(0, 1)


def _list_member_rows(samples: Samples, splits: Sequence[Split], added_rows: Sequence[NewRows]) -> list[np.ndarray]:
    """Return each member's indices into the real rows followed by all members' added rows."""
    if not added_rows:
        return [split.train for split in splits]
    member_rows = []
    start = len(samples)
    for split, new in zip(splits, added_rows, strict=True):
        member_rows.append(np.concatenate([split.train, start + np.arange(len(new.y))]))
        start += len(new.y)
    return member_rows
