"""The relation between whole samples and the flat, centred inputs that a scheme or a model sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import torch
lazy from torch import Tensor

from daug_cli.data.dataset import Kind, Samples
from daug_cli.data.scaling import Scaler


@dataclass(frozen=True, eq=False)
class SampleLayout:
    """The shape and scaling of a sample, and which of its entries are hidden, that is, are targets and not inputs.

    The inputs are the other entries, in row-major order, and so are the hidden ones in the targets.
    """

    kind: Kind
    hidden: np.ndarray  # boolean, of the sample's shape
    scaler: Scaler  # from original units to the inputs; with several members, (members, 1, *shape)
    member_count: int = 1  # of a stack of networks, whose rows come in equal consecutive blocks

    @staticmethod
    def from_samples(samples: Samples) -> SampleLayout:
        """Return the layout of `samples` in which no entry is hidden."""
        return SampleLayout(samples.kind, np.zeros(samples.x.shape[1:], bool), samples.input_scaler)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one sample, such as (height, width, channels) for an image."""
        return self.hidden.shape

    @cached_property
    def _hidden_indices(self) -> np.ndarray:
        return np.flatnonzero(self.hidden)

    @cached_property
    def _input_indices(self) -> np.ndarray | slice:
        return np.flatnonzero(~self.hidden) if len(self._hidden_indices) else slice(None)

    def expand_inputs(self, x: Tensor) -> Tensor:
        """Return a new tensor (rows, *shape) with the inputs `x`, (rows, inputs), and 0 at the hidden entries."""
        samples = x.new_zeros(len(x), self.hidden.size)
        samples[:, self._input_indices] = x
        return samples.view(len(x), *self.shape)

    def select_inputs(self, samples: Tensor) -> Tensor:
        """Return the inputs, (rows, inputs), of `samples`, (rows, *shape). It inverts `expand_inputs`."""
        return samples.flatten(1)[:, self._input_indices]

    def _get_tensor_scaler(self, template: Tensor) -> Scaler[Tensor]:
        # A table's column may have a large offset, which float32 would round.
        dtype = torch.float64 if self.kind == "table" else template.dtype
        return self.scaler.to_tensors(dtype, template.device)

    def restore_samples(self, x: Tensor, y: Tensor) -> Tensor:
        """Return whole samples in original units, (rows, *shape), from `x`, (rows, inputs), and the targets `y`."""
        centred = self.expand_inputs(x)
        if len(self._hidden_indices):
            centred.view(len(x), -1)[:, self._hidden_indices] = y
        member_samples = centred.unflatten(0, (self.member_count, -1))
        return self._get_tensor_scaler(x).restore_values(member_samples).flatten(0, 1)

    def encode_samples(self, samples: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Return the inputs and targets of `samples`, (rows, *shape). It inverts `restore_samples`.

        The targets are the hidden entries or, if there are none, `y`, (rows, outputs).
        """
        member_samples = samples.unflatten(0, (self.member_count, -1))
        centred = self._get_tensor_scaler(y).scale_values(member_samples).flatten(0, 1).to(y.dtype)
        if len(self._hidden_indices):
            y = centred.flatten(1)[:, self._hidden_indices]
        return self.select_inputs(centred), y
