"""A policy as a function from one PIL image to another."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from daug_cli.operations.image_policy import apply_image_policy

DIRECT_MODES = ("L", "LA", "RGB", "RGBA")


def convert_to_palette(image: Image.Image, original: Image.Image) -> Image.Image:
    """Return the RGBA `image` with the nearest of the palette entries that `original`, of the same size, uses."""

    def list_colours(rgba_image: Image.Image) -> torch.Tensor:
        premultiplied = rgba_image.convert("RGBA").convert("RGBa")  # all transparent colours are then equal
        return torch.tensor(np.asarray(premultiplied), dtype=torch.float32).view(-1, 4)

    used_indices, first_pixels = np.unique(np.asarray(original), return_index=True)
    palette = list_colours(original)[torch.from_numpy(first_pixels)]
    nearest = torch.cat([torch.cdist(part, palette).argmin(1) for part in list_colours(image).split(1 << 14)])
    result = original.copy()
    result.frombytes(used_indices[nearest.numpy()].tobytes())
    return result


class ImageTransform:
    """A random copy of a PIL image, of the same size and mode. It draws from torch's global generator.

    `levels` has the pixel values of black and white for modes of over 8 bits. By default they are the image's extremes.
    """

    def __init__(self, policy: Sequence[dict], levels: dict[str, tuple[float, float]] | None = None) -> None:
        self.policy = policy
        self.levels = levels or {}

    def __call__(self, image: Image.Image) -> Image.Image:
        """Return a copy of `image` under the policy."""
        if not isinstance(image, Image.Image):
            raise TypeError(f"the image is a {type(image).__name__}; give a PIL image, or use apply_image_policy")
        if image.mode in DIRECT_MODES or image.mode.startswith(("I", "F")):
            transformed = self._transform_pixels(image)
        elif image.mode == "P":
            transformed = convert_to_palette(self._transform_pixels(image.convert("RGBA")), image)
        else:
            transformed = self._transform_pixels(image.convert("RGB")).convert(image.mode, dither=Image.Dither.NONE)
        transformed.info = image.info.copy()  # it may name the transparent colour
        return transformed

    @torch.inference_mode()
    def _transform_pixels(self, image: Image.Image) -> Image.Image:
        pixels = np.atleast_3d(np.asarray(image))
        black, white = 0.0, 255.0
        if image.mode not in DIRECT_MODES:
            black, white = self.levels.get(image.mode, (float(pixels.min()), float(pixels.max())))
        value_range = (white - black) or 1
        planes = torch.from_numpy(pixels.transpose(2, 0, 1).astype(np.float32, order="C"))
        planes = apply_image_policy(planes.sub_(black).div_(value_range)[None], self.policy)[0]
        planes = planes.mul_(value_range).add_(black)
        if image.mode != "F":
            planes = planes.round_()
        new_pixels = planes.numpy().astype(pixels.dtype).transpose(1, 2, 0)
        return Image.frombytes(image.mode, image.size, new_pixels.tobytes())
