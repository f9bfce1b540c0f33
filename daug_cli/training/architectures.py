"""The networks of classifiers and autoencoders.

A classifier is a sequence of blocks, because manifold mixup blends between blocks. An autoencoder is a sequence of
its encoder and its decoder. Layers draw their initial weights in the order of their construction.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
lazy from torchvision.models import resnet18

RESNET_STEM_CHANNEL_COUNT = 64
M5_MIN_FRAME_COUNT = 1712  # the shortest input for which its strides and pooling leave an output
M5_POOL_SIZE = 4
AUTOENCODER_HIDDEN_CHANNEL_COUNTS = (12, 48)


class ChannelsFirst(nn.Module):
    """A view of images with the channels first. They stay channels-last in memory, where convolutions are fastest."""

    def forward(self, x: Tensor) -> Tensor:
        """Return `x`, (rows, height, width, channels), as (rows, channels, height, width)."""
        return x.permute(0, 3, 1, 2)


class FlattenChannelsLast(nn.Module):
    """The inverse of `ChannelsFirst`, followed by flattening."""

    def forward(self, x: Tensor) -> Tensor:
        """Return `x`, (rows, channels, height, width), as (rows, height · width · channels)."""
        return x.permute(0, 2, 3, 1).flatten(1)


def _convert_to_channels_last(network: nn.Sequential) -> nn.Sequential:
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def build_mlp(shape: Sequence[int], hidden_widths: Sequence[int], output_count: int) -> nn.Sequential:
    """Return a ReLU network from (rows, *shape) to (rows, output_count)."""
    widths = [math.prod(shape), *hidden_widths]
    blocks = [
        nn.Sequential(nn.Flatten(), nn.Linear(input_width, output_width), nn.ReLU())
        for input_width, output_width in pairwise(widths)
    ]
    head = nn.Sequential(nn.Flatten(), nn.Linear(widths[-1], output_count))
    return nn.Sequential(*blocks, head)


def build_resnet18(channel_count: int, output_count: int) -> nn.Sequential:
    """Return a ResNet-18 from (rows, height, width, channel_count) to (rows, output_count).

    It is for small images, so it has a 3×3 stem and no max-pooling.
    """
    resnet = resnet18(num_classes=output_count)
    stem = nn.Conv2d(channel_count, RESNET_STEM_CHANNEL_COUNT, kernel_size=3, padding=1, bias=False)
    first_block = nn.Sequential(ChannelsFirst(), stem, resnet.bn1, resnet.relu, resnet.layer1)
    head = nn.Sequential(resnet.avgpool, nn.Flatten(), resnet.fc)
    return _convert_to_channels_last(nn.Sequential(first_block, resnet.layer2, resnet.layer3, resnet.layer4, head))


def _build_m5_block(input_channel_count: int, channel_count: int, kernel_size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(input_channel_count, channel_count, (1, kernel_size), (1, stride)),
        nn.BatchNorm2d(channel_count),
        nn.MaxPool2d((1, M5_POOL_SIZE)),
        nn.ReLU(),  # it commutes with max-pooling, and has a quarter of the inputs after it
    )


def build_m5(frame_count: int, output_count: int) -> nn.Sequential:
    """Return an M5 network from (rows, frame_count) to (rows, output_count).

    Its convolutions are 2-D with height 1, since only those have a channels-last layout.
    """
    padding = nn.ZeroPad1d((0, max(0, M5_MIN_FRAME_COUNT - frame_count)))
    input_layers = nn.Sequential(padding, nn.Unflatten(1, (1, -1, 1)), ChannelsFirst())
    network = nn.Sequential(
        input_layers + _build_m5_block(1, 32, kernel_size=20, stride=4),
        _build_m5_block(32, 32, kernel_size=3),
        _build_m5_block(32, 64, kernel_size=3),
        _build_m5_block(64, 64, kernel_size=3),
        nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, output_count)),
    )
    return _convert_to_channels_last(network)


def build_dense_autoencoder(shape: Sequence[int], hidden_width: int, code_size: int) -> nn.Sequential:
    """Return an encoder from (rows, *shape) to (rows, code_size), followed by a decoder to (rows, entries)."""
    entry_count = math.prod(shape)
    encoder = nn.Sequential(
        nn.Flatten(), nn.Linear(entry_count, hidden_width), nn.ReLU(), nn.Linear(hidden_width, code_size)
    )
    decoder = nn.Sequential(nn.Linear(code_size, hidden_width), nn.ReLU(), nn.Linear(hidden_width, entry_count))
    return nn.Sequential(encoder, decoder)


def build_image_autoencoder(shape: Sequence[int], code_size: int) -> nn.Sequential:
    """Return an encoder of images, (rows, *shape), followed by a decoder to (rows, entries).

    The encoder has three stride-2 convolutions, which the decoder mirrors. The channel count of the last one gives a
    code of about `code_size` entries.
    """
    height, width, image_channel_count = shape
    total_stride = 2 ** (len(AUTOENCODER_HIDDEN_CHANNEL_COUNTS) + 1)
    code_pixel_count = math.ceil(height / total_stride) * math.ceil(width / total_stride)
    code_channel_count = max(1, round(code_size / code_pixel_count))
    channel_counts = [image_channel_count, *AUTOENCODER_HIDDEN_CHANNEL_COUNTS, code_channel_count]

    encoder_layers: list[nn.Module] = []
    decoder_layers: list[nn.Module] = []
    for outer_count, inner_count in pairwise(channel_counts):
        output_padding = (1 - height % 2, 1 - width % 2)  # restores an even size
        convolution = nn.Conv2d(outer_count, inner_count, kernel_size=3, stride=2, padding=1)
        transposed_convolution = nn.ConvTranspose2d(
            inner_count, outer_count, kernel_size=3, stride=2, padding=1, output_padding=output_padding
        )
        encoder_layers = [*encoder_layers, convolution, nn.ReLU()]
        decoder_layers = [transposed_convolution, nn.ReLU(), *decoder_layers]
        height = math.ceil(height / 2)
        width = math.ceil(width / 2)
    # Neither the code nor the output has an activation.
    encoder = nn.Sequential(ChannelsFirst(), *encoder_layers[:-1])
    decoder = nn.Sequential(*decoder_layers[:-1], FlattenChannelsLast())
    return _convert_to_channels_last(nn.Sequential(encoder, decoder))
