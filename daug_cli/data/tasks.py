"""The `task` options: which entries a ridge regression predicts."""

import math
from typing import ClassVar

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.settings import Count, Settings

DEFAULT_PATCH_SIDE = 5
DEFAULT_PATCH_IMAGE_SIDE = 28  # the image side at which the patch has its default side; it scales in proportion


class Task(Settings):
    """Predict the labels: real targets as they are, and classes one-hot."""

    needs_images: ClassVar[bool] = False

    def build_hidden_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return a boolean array of the sample's `shape` that marks the entries that are targets and not inputs."""
        return np.zeros(shape, bool)


class Inpainting(Task):
    """Predict a central square patch from the other pixels."""

    needs_images = True
    patch: Count | None = None

    def build_hidden_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return the patch as a boolean array of `shape`, which is (height, width, channels)."""
        height, width = shape[:2]
        shorter_side = min(height, width)
        side = self.patch or math.ceil(shorter_side * DEFAULT_PATCH_SIDE / DEFAULT_PATCH_IMAGE_SIDE)
        if side >= shorter_side:
            raise DaugError(f"a patch of {side} pixels covers the {height}×{width} image; lower task.patch")
        top = (height - side) // 2
        left = (width - side) // 2
        mask = np.zeros(shape, bool)
        mask[top : top + side, left : left + side] = True
        return mask
