"""One training step. It never reads a value from the device, so that a GPU can capture it as a graph."""

from collections.abc import Callable

import torch
from torch import Generator, Tensor

type LossFunction = Callable[[Tensor, Generator], Tensor]  # from row indices, (members, batch), to a loss for each


class TrainingStep:
    """The update of a stack of `member_count` networks. Its learning rates, generator and loss sums are on `device`.

    A parameter group of `optimiser` may have a `factor` for its learning rate.
    """

    def __init__(
        self, optimiser: torch.optim.Optimizer, compute_losses: LossFunction, member_count: int, device: torch.device
    ) -> None:
        self.rng = Generator(device)
        self.loss_sums = torch.zeros(member_count, device=device)
        self._optimiser = optimiser
        self._compute_losses = compute_losses
        self._learning_rate = 0.0
        rate_dtype = torch.float64 if device.type == "cpu" else torch.float32  # as the fused optimisers read it
        for group in optimiser.param_groups:
            group["lr"] = torch.zeros((), dtype=rate_dtype, device=device)

    def set_learning_rate(self, learning_rate: float) -> None:
        """Write `learning_rate` into the optimiser's tensors, which a captured graph reads at each replay."""
        if learning_rate != self._learning_rate:
            self._learning_rate = learning_rate
            for group in self._optimiser.param_groups:
                group["lr"].fill_(learning_rate * group.get("factor", 1))

    def __call__(self, rows: Tensor, row_weights: Tensor, is_row: Tensor) -> None:
        """Train on `rows`, and add the losses where `is_row` to `loss_sums`. All three are (members, batch)."""
        row_losses = self._compute_losses(rows, self.rng).view(rows.shape)
        self._optimiser.zero_grad()
        row_losses.backward(row_weights)
        self._optimiser.step()
        self.loss_sums += (row_losses.detach() * is_row).sum(1)
