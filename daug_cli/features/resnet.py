"""A frozen ResNet-18 as a feature extractor, with p = 512."""

import hashlib

import numpy as np
from pydantic import FilePath
lazy import torch
lazy from safetensors import SafetensorError
lazy from safetensors.torch import load_file
lazy from torch import nn
lazy from torchvision.models import resnet18

from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import split_into_batches
from daug_cli.data.dataset import Kind
from daug_cli.data.scaling import Scaler
from daug_cli.features.extractor import FeatureContext, FeatureExtractor
from daug_cli.numerics.random_features import ArrayMap
from daug_cli.settings import Count, Settings
lazy from daug_cli.training.stack import build_seeded_module

IMAGENET_SCALER = Scaler(np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225]))
BATCH_SIZE = 128


class Resnet18Features(Settings, FeatureExtractor):
    """torchvision's architecture, so that published weights can be loaded. Without `weights` it is random."""

    weights: FilePath | None = None
    size: Count | None = None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Only images."""
        return ("image",)

    def compute_fingerprint(self, kind: Kind) -> str:
        """Return the SHA-256 digest of the file `weights`, if there is one."""
        return hashlib.sha256(self.weights.read_bytes()).hexdigest() if self.weights else ""

    def fit(self, context: FeatureContext) -> ArrayMap:
        """Return the map from centred pixels, (n, d), to the pooled activations, (n, 512)."""
        train = context.train
        device = context.device
        if train.x.shape[3] not in (1, 3):
            raise DaugError(f"features=resnet18 takes 1 or 3 channels, not {train.x.shape[3]}; use features=random_mlp")
        network = build_seeded_module(resnet18, context.rng.integers(2**62))
        network.fc = nn.Identity()
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        scaler = (IMAGENET_SCALER if self.weights else train.network_scaler).to_tensors(torch.float32, device)

        @torch.no_grad()
        def embed_images(images: np.ndarray) -> np.ndarray:
            pixels = scaler.scale_values(torch.from_numpy(images).to(device))
            planes = pixels.expand(-1, -1, -1, 3).permute(0, 3, 1, 2)
            if self.size:
                planes = nn.functional.interpolate(planes, self.size, mode="bilinear")
            return network(planes.contiguous(memory_format=torch.channels_last)).cpu().numpy()

        if self.weights:
            self._load_weights(network)
        else:  # one batch calibrates the batch norms; otherwise random features grow with depth
            for layer in network.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.momentum = 1.0
            calibration_rows = context.rng.permutation(len(train))[:BATCH_SIZE]
            embed_images(train.take(calibration_rows).values(np.float32))
        network.eval()

        def compute_features(x: np.ndarray) -> np.ndarray:
            batches = split_into_batches(len(x), BATCH_SIZE)
            return np.concatenate([embed_images(context.restore_samples(x[batch])) for batch in batches])

        return compute_features

    def _load_weights(self, network: nn.Module) -> None:
        try:
            tensors = load_file(str(self.weights))
            network.load_state_dict({name: tensor for name, tensor in tensors.items() if not name.startswith("fc.")})
        except (SafetensorError, RuntimeError) as error:
            raise DaugError(
                f"{self.weights} is not a ResNet-18 in safetensors format with torchvision's names; "
                "use model.safetensors of timm/resnet18.a1_in1k, or save yours with safetensors.torch.save_file"
            ) from error
