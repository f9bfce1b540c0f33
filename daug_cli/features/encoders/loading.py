"""From the name of a backbone to its encoder."""

import json
from collections.abc import Mapping
from pathlib import Path

lazy import transformers

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Kind
from daug_cli.features.encoders.hub import compute_model_digest, find_model_directory
lazy from daug_cli.features.encoders.audio import AudioEncoder, WhisperEncoder
lazy from daug_cli.features.encoders.base import Encoder
lazy from daug_cli.features.encoders.images import TimmEncoder, TransformersImageEncoder
lazy from daug_cli.features.encoders.random_filters import RandomFilters
lazy from daug_cli.training.stack import build_seeded_module

RANDOM_BACKBONE = "random"
DEFAULT_BACKBONES: Mapping[Kind, str] = {"image": "timm/resnet18.a1_in1k", "audio": "openai/whisper-tiny"}


def _build_encoder(directory: Path) -> Encoder:
    if "pretrained_cfg" in json.loads((directory / "config.json").read_bytes()):
        return TimmEncoder(directory)
    transformers.logging.set_verbosity_error()  # it would list the unused weights of the model's head
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(
        directory, use_safetensors=True, trust_remote_code=False, dtype="float32"
    )
    if model.config.model_type == "whisper":
        return WhisperEncoder(directory, model.encoder)
    if model.main_input_name in ("input_values", "input_features"):
        return AudioEncoder(directory, model)
    if model.main_input_name == "pixel_values" or hasattr(model, "vision_model"):
        return TransformersImageEncoder(directory, model)
    raise ValueError(f"its input is {model.main_input_name}")


def compute_backbone_digest(backbone: str | None, kind: Kind) -> str:
    """Return a digest of the files of `backbone`, which is as in `load_encoder`, without loading it."""
    name = backbone or DEFAULT_BACKBONES[kind]
    return name if name == RANDOM_BACKBONE else compute_model_digest(find_model_directory(name))


def load_encoder(backbone: str | None, kind: Kind) -> Encoder:
    """Return the encoder of `kind` samples for `backbone`: a Hub name, a directory, `random`, or None for the default.

    Weights are read only from safetensors files, and no code from the model's repository is run.
    """
    name = backbone or DEFAULT_BACKBONES[kind]
    if name == RANDOM_BACKBONE:
        return RandomFilters(kind)
    directory = find_model_directory(name)
    remedy = f"choose another, such as {DEFAULT_BACKBONES[kind]}"
    try:
        encoder = build_seeded_module(lambda: _build_encoder(directory), "encoder")
    except MemoryError:
        raise
    except Exception as error:  # the loaders' exceptions have no narrower base class
        reason = str(error).strip().partition("\n")[0][:150]
        raise DaugError(f"cannot load the backbone {name!r} as an encoder ({reason}); {remedy}") from error
    if encoder.kind != kind:
        raise DaugError(f"the backbone {name!r} is for {encoder.kind} data and this is {kind} data; {remedy}")
    encoder.name = name
    encoder.digest = compute_model_digest(directory)
    return encoder.eval()
