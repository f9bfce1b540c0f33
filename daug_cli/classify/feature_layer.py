"""A feature extractor as the frozen first layer of a stack of classifiers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from daug_cli.data.scaling import Scaler
from daug_cli.evaluation.preprocessing import Preprocessor, fit_flat_scaler


class FeatureLayer(nn.Module):
    """It follows the augmentation, so that a scheme changes the samples and not their features.

    Each member has its own preprocessor, fitted to its training rows. The features are centred, with one scale.
    """

    def __init__(self, preprocessors: Sequence[Preprocessor], network_scaler: Scaler[Tensor]) -> None:
        super().__init__()
        self._preprocessors = preprocessors
        self._network_scaler = network_scaler
        self._feature_scalers = [
            fit_flat_scaler(preprocessor.probe_features, shares_scale=True) for preprocessor in preprocessors
        ]

    def forward(self, x: Tensor) -> Tensor:
        """Return the features, (members · batch, p), of the standardised samples `x`, (members · batch, *shape)."""
        member_values = self._network_scaler.restore_values(x.unflatten(0, (len(self._preprocessors), -1)))
        members = zip(member_values.cpu().numpy(), self._preprocessors, self._feature_scalers, strict=True)
        with torch.autocast(x.device.type, enabled=False):
            features = [
                scaler.scale_values(preprocessor.compute_features(values)) for values, preprocessor, scaler in members
            ]
        return x.new_tensor(np.concatenate(features))
