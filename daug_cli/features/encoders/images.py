"""Pretrained image encoders from timm and transformers."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
lazy import timm
lazy import transformers

from daug_cli.features.encoders.base import Encoder

PIL_BICUBIC = 3


@dataclass(frozen=True)
class ImagePreprocessing:
    """How a model's publisher prepares its inputs."""

    size: int
    crop_fraction: float | None  # of the shorter side that the central square covers; None stretches the whole image
    is_bicubic: bool  # otherwise bilinear
    mean: Sequence[float]
    deviation: Sequence[float]


class ImageEncoder(Encoder):
    """An encoder whose `network` takes square, normalised RGB images."""

    kind = "image"
    mean: Tensor
    deviation: Tensor

    def __init__(self, network: Any, preprocessing: ImagePreprocessing) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self.preprocessing = preprocessing
        self.default_size = preprocessing.size
        self.register_buffer("mean", torch.tensor(preprocessing.mean).view(-1, 1, 1))
        self.register_buffer("deviation", torch.tensor(preprocessing.deviation).view(-1, 1, 1))

    def preprocess_images(self, images: Tensor, size: int) -> Tensor:
        """Return `images` resized, cropped and normalised, (rows, 3, size, size)."""
        height = width = size
        if self.preprocessing.crop_fraction:
            short_side = int(size / min(1, self.preprocessing.crop_fraction))
            height, width = (short_side * side // min(images.shape[2:]) for side in images.shape[2:])
        mode = "bicubic" if self.preprocessing.is_bicubic else "bilinear"
        resized = nn.functional.interpolate(images, (height, width), mode=mode, antialias=True)
        top = round((height - size) / 2)
        left = round((width - size) / 2)
        cropped = resized[..., top : top + size, left : left + size].clamp(0, 1)
        return ((cropped - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)


class TimmEncoder(ImageEncoder):
    """A timm model's pooled features."""

    def __init__(self, directory: Path) -> None:
        network = timm.create_model(f"local-dir:{directory}", pretrained=True, num_classes=0)
        config = timm.data.resolve_model_data_config(network)
        crop_fraction = None if config["crop_mode"] == "squash" else config["crop_pct"]
        is_bicubic = config["interpolation"] == "bicubic"
        size = config["input_size"][-1]
        super().__init__(network, ImagePreprocessing(size, crop_fraction, is_bicubic, config["mean"], config["std"]))

    def resolve_size(self, size: int | None) -> int:
        """Return `size`, unless the model takes only its own."""
        return super().resolve_size(None if self.network.pretrained_cfg.get("fixed_input_size") else size)

    def forward(self, batch: Tensor, scale: int) -> Tensor:
        """See `Encoder.forward`."""
        return self.network(self.preprocess_images(batch, scale))


def _read_preprocessing(directory: Path) -> ImagePreprocessing:
    processor = transformers.AutoImageProcessor.from_pretrained(directory, trust_remote_code=False)
    short_side = processor.size.get("shortest_edge")
    size = short_side or processor.size["height"]
    crop_fraction = (getattr(processor, "crop_pct", None) or 1) if short_side else None
    if processor.do_center_crop:
        crop_fraction = processor.crop_size["height"] / size
        size = processor.crop_size["height"]
    mean, deviation = (processor.image_mean, processor.image_std) if processor.do_normalize else ([0.0] * 3, [1.0] * 3)
    return ImagePreprocessing(size, crop_fraction, processor.resample == PIL_BICUBIC, mean, deviation)


class TransformersImageEncoder(ImageEncoder):
    """The spatial mean of a convolutional model, or a transformer's first token beside the mean of its tokens."""

    def __init__(self, directory: Path, model: Any) -> None:
        super().__init__(getattr(model, "vision_model", model), _read_preprocessing(directory))
        has_fixed_positions = "interpolate_pos_encoding" in inspect.signature(self.network.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if has_fixed_positions else {}

    def resolve_size(self, size: int | None) -> int:
        """Return the nearest whole number of patches."""
        patch_size = getattr(self.network.config, "patch_size", 1)
        return max(1, round(super().resolve_size(size) / patch_size)) * patch_size

    def forward(self, batch: Tensor, scale: int) -> Tensor:
        """See `Encoder.forward`."""
        states = self.network(pixel_values=self.preprocess_images(batch, scale), **self._options).last_hidden_state
        return states.mean((2, 3)) if states.ndim == 4 else torch.cat([states[:, 0], states.mean(1)], 1)
