"""Image file formats: suffixes, headers, save options, and the deep-colour codecs that Pillow lacks."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
lazy import imagecodecs
lazy from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

NON_RASTER_FORMATS = {"BUFR", "EPS", "GRIB", "HDF5", "ICNS", "ICO", "WMF"}
DEEP_COLOUR_MODE = "deep colour"  # several channels of over 8 bits, which Pillow reduces to 8 bits or cannot open
COPIED_METADATA_KEYS = "icc_profile", "dpi", "transparency"  # not EXIF, which has the parent's location and time
LOSSY_QUALITY = 95
BIG_TIFF_VERSION = 43  # whose header has 16 bytes, not 8
SEPARATE_PLANES = 2  # a value of the TIFF tag PlanarConfiguration
MIN_TRANSPOSED_ORIENTATION = 5  # the EXIF orientations 5 to 8 exchange width and height


@dataclass(frozen=True)
class ImageHeader:
    """The size and mode that an image has once it is decoded."""

    size: tuple[int, int]  # width and height
    mode: str  # a Pillow mode, or DEEP_COLOUR_MODE


@cache
def get_image_suffixes() -> set[str]:
    """Return the lowercase suffixes of the raster formats that Pillow both reads and writes, each with its dot."""
    formats_by_suffix = Image.registered_extensions()  # also loads the plugins that fill OPEN and SAVE
    supported_formats = (Image.OPEN.keys() & Image.SAVE.keys()) - NON_RASTER_FORMATS
    return {suffix for suffix, name in formats_by_suffix.items() if name in supported_formats}


def is_high_depth(mode: str) -> bool:
    """Return whether `mode` has over 8 bits in a channel."""
    return mode.startswith(("I", "F")) or mode == DEEP_COLOUR_MODE


def _is_deep_colour(image: Image.Image) -> bool:
    if len(image.getbands()) == 1:
        return False
    if isinstance(image, PngImagePlugin.PngImageFile):
        return ";16" in str(image.tile[0].args)
    return image.format == "TIFF" and bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)


def find_deep_colour_format(path: Path) -> str | None:
    """Return "PNG" or "TIFF" if `path` needs `decode_deep_colour`, and None if Pillow decodes it at its full depth."""
    try:
        with Image.open(path) as image:
            return image.format if _is_deep_colour(image) else None
    except UnidentifiedImageError:  # as for a TIFF with several float channels
        return "TIFF"


def _has_separate_planes(path: Path) -> bool:
    """Return whether the TIFF `path` stores one channel after another. Pillow can always parse its tags."""
    with path.open("rb") as file:
        header = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if BIG_TIFF_VERSION in header[2:4] else header[:8])
        file.seek(tags.next)
        tags.load(file)
    return tags.get(ExifTags.Base.PlanarConfiguration) == SEPARATE_PLANES


def decode_deep_colour(path: Path, format_name: str) -> np.ndarray:
    """Return the pixels, (height, width, channels), of a file whose `format_name` is "PNG" or "TIFF"."""
    decode = imagecodecs.png_decode if format_name == "PNG" else imagecodecs.tiff_decode
    pixels = np.asarray(decode(path.read_bytes()))
    if format_name == "TIFF" and pixels.ndim == 3 and _has_separate_planes(path):
        pixels = np.moveaxis(pixels, 0, 2)
    return pixels.reshape(*pixels.shape[:2], -1)


def write_deep_colour(pixels: np.ndarray, format_name: str | None, path: Path) -> None:
    """Save `pixels`, (height, width, channels), in the format "PNG" or "TIFF"."""
    if format_name == "PNG":
        path.write_bytes(imagecodecs.png_encode(pixels))
    elif pixels.shape[2] in (3, 4):
        path.write_bytes(imagecodecs.tiff_encode(pixels, photometric="rgb", planarconfig="contig"))
    elif pixels.shape[2] == 1:
        path.write_bytes(imagecodecs.tiff_encode(pixels[..., 0], photometric="minisblack"))
    else:  # without `extrasample`, each row would be saved as a page
        content = imagecodecs.tiff_encode(pixels, photometric="minisblack", planarconfig="contig", extrasample=0)
        path.write_bytes(content)


def _is_transposed(image: Image.Image) -> bool:
    """Return whether the EXIF orientation of `image` exchanges the width and height that Pillow reports."""
    if image.format == "TIFF":  # Pillow reports its upright size
        return False
    if image.format == "PNG" and "exif" not in image.info:  # `getexif` would decode it to search for a later chunk
        return False
    return image.getexif().get(ExifTags.Base.Orientation, 1) >= MIN_TRANSPOSED_ORIENTATION


def read_header(path: Path) -> ImageHeader:
    """Return the header of the image `path`. Only a deep-colour TIFF is decoded, since Pillow may not open it."""
    format_name = find_deep_colour_format(path)
    if format_name == "TIFF":
        height, width, _ = decode_deep_colour(path, format_name).shape
        return ImageHeader((width, height), DEEP_COLOUR_MODE)
    with Image.open(path) as image:
        if format_name == "PNG":
            return ImageHeader(image.size, DEEP_COLOUR_MODE)
        size = (image.height, image.width) if _is_transposed(image) else image.size
        return ImageHeader(size, image.mode)


def read_save_options(image: Image.Image, path: Path) -> dict[str, object]:
    """Return the `Image.save` options, other than the format, that reproduce the encoding of `image` at `path`."""
    options: dict[str, object] = {
        key: image.info[key] for key in COPIED_METADATA_KEYS if image.info.get(key) is not None
    }
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        options["qtables"] = image.quantization
        options["subsampling"] = JpegImagePlugin.get_sampling(image)
    if image.format == "TIFF":
        options["compression"] = image.info.get("compression")
    if image.format in ("WEBP", "AVIF"):
        options["quality"] = LOSSY_QUALITY
    if image.format == "WEBP":
        options["lossless"] = b"VP8L" in path.read_bytes()
    return options
