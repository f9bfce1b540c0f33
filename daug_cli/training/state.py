"""The content of a checkpoint. Import it lazily, since its field types load torch."""

from typing import TypedDict

import torch


class TrainingState(TypedDict):
    """The state dictionaries after an epoch, and the loss and score, (2, members), of each completed epoch."""

    network: dict[str, torch.Tensor]
    optimiser: dict[str, object]
    history: list[torch.Tensor]
