"""Image headers."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from daug_cli.data.image_formats import (
    DEEP_COLOUR_MODE,
    ImageHeader,
    decode_deep_colour,
    read_header,
    write_deep_colour,
)


def test_read_header_does_not_decode_deep_colour_png():
    pixels = np.random.default_rng(0).integers(65_536, size=(8, 12, 3), dtype=np.uint16)
    path = Path("truncated.png")
    path.write_bytes(imagecodecs.png_encode(pixels)[:100])
    assert read_header(path) == ImageHeader((12, 8), DEEP_COLOUR_MODE)


@pytest.mark.parametrize("is_big_tiff", [False, True])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_tiff_with_separate_planes_is_decoded_channels_last(dtype, is_big_tiff):
    planes = np.random.default_rng(0).integers(999, size=(3, 9, 14)).astype(dtype)
    path = Path("planar.tif")
    path.write_bytes(imagecodecs.tiff_encode(planes, photometric="rgb", planarconfig="separate", bigtiff=is_big_tiff))
    assert read_header(path) == ImageHeader((14, 9), DEEP_COLOUR_MODE)
    assert np.array_equal(decode_deep_colour(path, "TIFF"), planes.transpose(1, 2, 0))


@pytest.mark.parametrize("channel_count", [1, 2, 3, 4, 5])
def test_deep_colour_tiff_is_written_as_one_page(channel_count):
    pixels = np.random.default_rng(0).random((9, 14, channel_count))
    path = Path("written.tif")
    write_deep_colour(pixels, "TIFF", path)
    assert np.array_equal(decode_deep_colour(path, "TIFF"), pixels)
