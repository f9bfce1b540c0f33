"""A classifier that trains a pretrained encoder together with a new linear head."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from daug_cli.core.errors import DaugError
from daug_cli.features.encoders.base import Encoder

CONVOLUTIONAL_LEARNING_RATE = 5e-4
TRANSFORMER_LEARNING_RATE = 3e-5  # a larger one destroys the pretrained features
HEAD_LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.01


class FinetuningNetwork(nn.Module):
    """A copy of `encoder` at `scale`, and a head. `example` is a batch as `Encoder` describes."""

    def __init__(self, encoder: Encoder, scale: int, example: Tensor, class_count: int) -> None:
        super().__init__()
        if not list(encoder.parameters()):
            raise DaugError(f"the backbone {encoder.name} has no weights to fine-tune; use the model cnn")
        self.encoder = deepcopy(encoder).cpu().eval()
        self.scale = scale
        with torch.no_grad():
            feature_count = self.encoder(example[:1], scale).shape[1]
        self.head = nn.Linear(feature_count, class_count)
        nn.init.zeros_(self.head.weight)  # the first gradients then leave the features intact
        has_batch_norm = any(isinstance(module, nn.BatchNorm2d) for module in encoder.modules())
        self.encoder_learning_rate = CONVOLUTIONAL_LEARNING_RATE if has_batch_norm else TRANSFORMER_LEARNING_RATE

    def forward(self, batch: Tensor) -> Tensor:
        """Return the logits, (rows, classes)."""
        return self.head(self.encoder(batch, self.scale))

    def build_optimiser(self) -> torch.optim.Optimizer:
        """Return AdamW for a schedule that starts at `HEAD_LEARNING_RATE`. The encoder's rate is a fraction of it."""
        encoder_factor = self.encoder_learning_rate / HEAD_LEARNING_RATE
        groups: list[dict] = [
            {"params": self.head.parameters()},
            {"params": self.encoder.parameters(), "factor": encoder_factor},
        ]
        return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
