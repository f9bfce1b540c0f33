"""`features=pretrained`: a frozen encoder of images or clips."""

import numpy as np
lazy import torch

from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import split_into_batches
from daug_cli.data.dataset import Kind, Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.features.encoders.loading import compute_backbone_digest, load_encoder
from daug_cli.features.extractor import FeatureContext, FeatureExtractor
from daug_cli.numerics.random_features import ArrayMap
from daug_cli.settings import ImageSide, Settings
lazy from daug_cli.features.encoders.base import Encoder
lazy from daug_cli.features.encoders.embedding import Embedder

BATCH_SIZE = 128


def check_channel_count(samples: Samples, remedy: str) -> None:
    """Raise `DaugError`, with `remedy`, if `samples` are images that are neither grey nor RGB."""
    if samples.kind == "image" and samples.x.shape[3] not in (1, 3):
        raise DaugError(f"an encoder takes images of 1 or 3 channels, not {samples.x.shape[3]}; {remedy}")


def resolve_scale(encoder: Encoder, size: int | None, media_format: MediaFormat) -> int:
    """Return the `scale` of `Encoder.forward`. `size` is the requested side of an image."""
    return encoder.resolve_size(size) if encoder.kind == "image" else media_format.sample_rate


class PretrainedEncoder(Settings):
    """The encoder `backbone`, as `load_encoder` takes it. `size` replaces its own image side."""

    backbone: str | None = None
    size: ImageSide | None = None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Images and audio."""
        return ("image", "audio")

    def compute_fingerprint(self, kind: Kind) -> str:
        """Return the digest of the backbone's files."""
        return compute_backbone_digest(self.backbone, kind) if kind in self.kinds else ""


class PretrainedFeatures(PretrainedEncoder, FeatureExtractor):
    """The encoder as a frozen feature map."""

    def fit(self, context: FeatureContext) -> ArrayMap:
        """Return the map from centred inputs, (n, d), to the encoder's features, (n, p)."""
        check_channel_count(context.train, "use features=random_mlp")
        media_format = MediaFormat.from_samples(context.train)
        encoder = load_encoder(self.backbone, context.train.kind)
        embedder = Embedder(encoder, resolve_scale(encoder, self.size, media_format), context.device)

        def embed_inputs(x: np.ndarray) -> np.ndarray:
            return embedder.embed_batch(media_format.convert_to_batch(torch.from_numpy(context.restore_samples(x))))

        return lambda x: np.concatenate([embed_inputs(x[batch]) for batch in split_into_batches(len(x), BATCH_SIZE)])
