"""`model=pretrained`: fine-tuning an encoder in the classifier."""

from torch import Tensor, nn

from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.data.scaling import Scaler
from daug_cli.features.encoders.finetuning import FinetuningNetwork
from daug_cli.features.encoders.loading import load_encoder
from daug_cli.features.pretrained import check_channel_count, resolve_scale


class EncoderInput(nn.Module):
    """The inverse of a network's standardisation, since an encoder has its own."""

    def __init__(self, network_scaler: Scaler[Tensor], media_format: MediaFormat) -> None:
        super().__init__()
        self._network_scaler = network_scaler
        self._media_format = media_format

    def forward(self, x: Tensor) -> Tensor:
        """Return the encoder's batch for the standardised samples `x`, (rows, *shape), of a stack of one."""
        return self._media_format.convert_to_batch(self._network_scaler.restore_values(x[None])[0])


def build_finetuning_network(backbone: str | None, size: int | None, samples: Samples) -> FinetuningNetwork:
    """Return a trainable copy of `backbone` with a head for the classes of `samples`."""
    check_channel_count(samples, "use model=resnet18")
    media_format = MediaFormat.from_samples(samples)
    encoder = load_encoder(backbone, samples.kind)
    example = media_format.load_batch(samples.take(slice(1)))
    return FinetuningNetwork(encoder, resolve_scale(encoder, size, media_format), example, len(samples.classes))
