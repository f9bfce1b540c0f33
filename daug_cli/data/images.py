"""Image files: one at its own size and depth, or many as one small array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
lazy import statistics

import numpy as np
lazy from PIL import Image, ImageOps, ImageSequence
lazy from scipy.cluster.vq import vq

from daug_cli.core.errors import DaugError
from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import map_in_threads
from daug_cli.core.progress import track_items
from daug_cli.data.image_formats import (
    DEEP_COLOUR_MODE,
    ImageHeader,
    decode_deep_colour,
    find_deep_colour_format,
    is_high_depth,
    read_header,
    read_save_options,
    write_deep_colour,
)
from daug_cli.data.media import read_media_file

type ImageShape = tuple[int, int, int]  # height, width and channels
type Levels = tuple[float, float]  # the pixel values of black and of white

GREY_MODES = {"1", "L", "LA", "I", "I;16", "I;16B", "F"}
ALPHA_MODES = {"P", "LA", "RGBA"}  # a palette image is expanded to RGBA
INTEGER_WHITE_LEVELS = 255, 1023, 4095, 16_383, 65_535  # of 8, 10, 12, 14 and 16 bits
MIN_UNIT_RANGE_PEAK = 0.25  # float images with a lower maximum are not assumed to range from 0 to 1
PEAK_BYTES_PER_ENTRY = 6


def _require_single_page(image: Image.Image, path: Path) -> None:
    """Raise `DaugError` if the TIFF `image` repeats the size of its first page. A smaller page is a thumbnail."""
    page_sizes = [page.size for page in ImageSequence.Iterator(image)]
    if page_sizes[0] in page_sizes[1:]:
        raise DaugError(f"{path} is a stack of {len(page_sizes)} pages; save each page as a file of its own")
    image.seek(0)


def _build_palette(indices: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Return the palette, (entries, 4), that maps `indices`, (height, width), to `colours`, (height, width, 4).

    An unused entry has the colour of the first pixel, so the palette has no colour that the image lacks.
    """
    used_indices, first_pixels = np.unique(indices, return_index=True)
    palette = np.tile(colours[0, 0], (used_indices[-1] + 1, 1))
    palette[used_indices] = colours.reshape(-1, 4)[first_pixels]
    return palette


def _premultiply_alpha(colours: np.ndarray) -> np.ndarray:
    """Return RGBA `colours`, (entries, 4) from 0 to 255, as float32 in which all transparent colours are equal."""
    premultiplied = colours.astype(np.float32)
    premultiplied[:, :3] *= premultiplied[:, 3:] / 255
    return premultiplied


@dataclass(frozen=True, eq=False)
class NativeImage:
    """An upright image at its own size and depth, with the options that save another image in its format."""

    pixels: np.ndarray  # (height, width, channels), as stored, but with a palette's colours in place of its indices
    mode: str
    format_name: str | None
    save_options: dict[str, object] = field(default_factory=dict)
    palette: np.ndarray | None = None  # RGBA, (entries, 4)

    @staticmethod
    def read(path: Path) -> NativeImage:
        """Return the image in the file `path`. NaN or infinity raises `ValueError`."""
        format_name = find_deep_colour_format(path)
        if format_name:
            pixels = np.asarray_chkfinite(decode_deep_colour(path, format_name))
            return NativeImage(pixels, DEEP_COLOUR_MODE, format_name)

        with Image.open(path) as stored:
            format_name = "JPEG" if stored.format == "MPO" else stored.format  # an MPO is a sequence of JPEGs
            if format_name == "TIFF":
                _require_single_page(stored, path)
            save_options = read_save_options(stored, path)
            image = ImageOps.exif_transpose(stored)
        if image.mode != "P":
            pixels = np.asarray_chkfinite(image.convert("L") if image.mode == "1" else image)
            return NativeImage(np.atleast_3d(pixels), image.mode, format_name, save_options)

        colours = np.asarray(image.convert("RGBA"))
        palette = _build_palette(np.asarray(image), colours)
        # Transparency is the index of one entry, or an alpha value for each entry.
        if "transparency" in save_options and not isinstance(save_options["transparency"], int):
            save_options["transparency"] = palette[:, 3].tobytes()
        return NativeImage(colours, image.mode, format_name, save_options, palette)

    @property
    def colour_channel_count(self) -> int:
        """The number of channels, excluding the alpha channel unless a deep-colour image has over two channels."""
        channel_count = self.pixels.shape[2]
        has_alpha = self.mode in ALPHA_MODES or (self.mode == DEEP_COLOUR_MODE and channel_count == 2)
        return channel_count - 1 if has_alpha else channel_count

    @property
    def levels(self) -> Levels:
        """The pixel values of black and of white. Over 8 bits they are this image's extremes."""
        if not is_high_depth(self.mode):
            return (255, 0) if self.mode == "CMYK" else (0, 255)
        colours = self.pixels[..., : min(3, self.colour_channel_count)]
        minimum = float(colours.min())
        maximum = float(colours.max())
        return minimum, maximum if maximum > minimum else minimum + 1

    def write_pixels(self, values: np.ndarray, path: Path) -> None:
        """Save `values`, floats of shape (height, width, channels) on the scale of `pixels`, in this image's format."""
        if is_high_depth(self.mode):
            values = values.clip(self.pixels.min((0, 1)), self.pixels.max((0, 1)))
        else:
            values = values.clip(0, 255)
        if self.mode == DEEP_COLOUR_MODE:
            write_deep_colour(self._cast_values(values), self.format_name, path)
        else:
            self._build_image(values).save(path, self.format_name, **self.save_options)

    def _cast_values(self, values: np.ndarray) -> np.ndarray:
        """Return `values`, (height, width, channels), in the dtype of `pixels` and in row-major order."""
        if self.pixels.dtype.kind != "f":
            values = values.round()
        return values.astype(self.pixels.dtype, order="C")

    def _build_image(self, values: np.ndarray) -> Image.Image:
        """Return `values`, (height, width, channels), in this image's mode and with its palette."""
        height, width, _ = values.shape
        if self.palette is not None:
            indices, _ = vq(_premultiply_alpha(values.reshape(-1, 4)), _premultiply_alpha(self.palette))
            image = Image.frombytes("P", (width, height), indices.astype(np.uint8).tobytes())
            image.putpalette(self.palette[:, :3].tobytes())
            return image
        pixels = self._cast_values(values)
        if self.mode == "1":
            return Image.fromarray(pixels[..., 0] > 127)
        return Image.frombytes(self.mode, (width, height), pixels.tobytes())


def resize_channels(values: np.ndarray, height: int, width: int) -> np.ndarray:
    """Return `values`, (any height, any width, channels), interpolated to float32 (height, width, channels)."""
    planes = [Image.fromarray(np.ascontiguousarray(plane, np.float32)) for plane in np.moveaxis(values, 2, 0)]
    return np.dstack([plane.resize((width, height), Image.Resampling.BILINEAR) for plane in planes])


def match_channels(values: np.ndarray, channel_count: int) -> np.ndarray:
    """Return `values`, (height, width, channels), with `channel_count` channels. If that differs, they are grey."""
    if values.shape[2] == channel_count:
        return values
    return values.mean(2, keepdims=True).repeat(channel_count, 2)


@dataclass(frozen=True)
class ImageScale:
    """The conversion of image files to 8-bit samples of one shape, fitted on the training files."""

    shape: ImageShape
    levels: dict[str, Levels]  # for each mode of over 8 bits
    has_black_background: bool  # behind transparent pixels, if that gives more contrast than white

    def get_levels(self, mode: str) -> Levels:
        """Return the pixel values of black and of white in a file of `mode`."""
        return self.levels.get(mode, (0, 255))


@dataclass(frozen=True, eq=False)
class _ResizedImage:
    """An image at the shape of the samples, on its file's own scale."""

    mode: str
    pixels: np.ndarray  # (height, width, channels), on a white background if the image has transparency
    pixels_on_black: np.ndarray | None = None  # only if it has transparency

    def convert_to_8_bits(self, scale: ImageScale) -> np.ndarray:
        """Return the pixels, (height, width, channels) from 0 to 255, on the background of `scale`."""
        if scale.has_black_background and self.pixels_on_black is not None:
            return self.pixels_on_black
        if self.mode not in scale.levels:
            return self.pixels
        black, white = scale.levels[self.mode]
        return (255 * (self.pixels - black) / (white - black)).round().clip(0, 255)


def _read_resized(path: Path, mode: str, shape: ImageShape) -> _ResizedImage:
    height, width, channel_count = shape
    if is_high_depth(mode):
        native = NativeImage.read(path)
        colours = native.pixels[..., : min(3, native.colour_channel_count)]
        return _ResizedImage(mode, match_channels(resize_channels(colours, height, width), channel_count))

    with Image.open(path) as stored:
        draft_side = 2 * max(height, width)
        stored.draft(None, (draft_side, draft_side))  # a JPEG decodes far faster at a fraction of its size
        image = ImageOps.exif_transpose(stored)

    def resize_image(opaque: Image.Image) -> np.ndarray:
        converted = opaque.convert("L" if channel_count == 1 else "RGB")
        return np.asarray(converted.resize((width, height))).reshape(shape)

    if not image.has_transparency_data:
        return _ResizedImage(mode, resize_image(image))
    image = image.convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    on_black = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
    return _ResizedImage(mode, resize_image(on_white), resize_image(on_black))


def infer_shape(headers: Sequence[ImageHeader | Image.Image], max_side: int) -> ImageShape:
    """Return the most frequent size, reduced until no side exceeds `max_side`, with 1 channel if all are grey."""
    width, height = statistics.mode(header.size for header in headers)
    factor = min(1, max_side / max(width, height))
    channel_count = 1 if all(header.mode in GREY_MODES for header in headers) else 3
    return max(1, round(height * factor)), max(1, round(width * factor)), channel_count


def _infer_levels(images: Sequence[_ResizedImage], is_integer: bool) -> Levels:
    """Return the smallest standard range that contains the pixels of `images`, or else their observed range."""
    minimum = min(float(image.pixels.min()) for image in images)
    maximum = max(float(image.pixels.max()) for image in images)
    if minimum >= 0:
        if is_integer and maximum <= INTEGER_WHITE_LEVELS[-1]:
            return 0, next(level for level in INTEGER_WHITE_LEVELS if maximum <= level)
        if MIN_UNIT_RANGE_PEAK <= maximum <= 1:
            return 0, 1
    return minimum, maximum if maximum > minimum else minimum + 1


def _extend_levels(
    known_levels: dict[str, Levels], paths: Sequence[Path], images: Sequence[_ResizedImage]
) -> dict[str, Levels]:
    """Return `known_levels` with levels for each other high-depth mode among `images`, which were read from `paths`."""
    levels = dict(known_levels)
    for path, image in zip(paths, images, strict=True):
        if is_high_depth(image.mode) and image.mode not in levels:
            is_integer = NativeImage.read(path).pixels.dtype.kind != "f"
            same_mode_images = [other for other in images if other.mode == image.mode]
            levels[image.mode] = _infer_levels(same_mode_images, is_integer)
    return levels


def _has_more_contrast_on_black(images: Sequence[_ResizedImage]) -> bool:
    contrast_gain = sum(
        image.pixels_on_black.std() - image.pixels.std() for image in images if image.pixels_on_black is not None
    )
    return bool(contrast_gain > 0)


def _describe_conversion(headers: Sequence[ImageHeader], scale: ImageScale) -> str:
    height, width, _ = scale.shape
    notes = []
    resized_count = sum(header.size != (width, height) for header in headers)
    if resized_count:
        notes.append(f"{resized_count:,} of {len(headers):,} images were resized to {width}×{height}")
    for black, white in scale.levels.values():
        notes.append(f"images of over 8 bits are scaled from {black:g} (black) to {white:g} (white)")
    return "; ".join(notes)


def read_images(
    paths: Sequence[Path], max_side: int, scale: ImageScale | None = None
) -> tuple[np.ndarray, ImageScale, str]:
    """Return uint8 samples, (files, height, width, channels), their scale, and a note on the conversion.

    Without `scale`, they have the most frequent size, reduced until no side exceeds `max_side`.
    """
    headers = [read_media_file(read_header, path) for path in paths]
    shape = scale.shape if scale else infer_shape(headers, max_side)
    byte_count = PEAK_BYTES_PER_ENTRY * len(paths) * math.prod(shape)
    require_memory(byte_count, f"reading {len(paths):,} images", "lower the size")

    def read_image(index: int) -> _ResizedImage:
        return read_media_file(partial(_read_resized, mode=headers[index].mode, shape=shape), paths[index])

    images = list(track_items(map_in_threads(read_image, range(len(paths))), "reading images", len(paths)))
    levels = _extend_levels(scale.levels if scale else {}, paths, images)
    has_black_background = scale.has_black_background if scale else _has_more_contrast_on_black(images)
    scale = ImageScale(shape, levels, has_black_background)

    x = np.empty((len(paths), *shape), np.uint8)
    for index, image in enumerate(images):
        x[index] = image.convert_to_8_bits(scale)
    return x, scale, _describe_conversion(headers, scale)
