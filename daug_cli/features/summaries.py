"""Small fixed summaries of images and clips, for models that cannot learn from the raw samples."""

import numpy as np
lazy from scipy.fft import rfft

from daug_cli.data.dataset import Kind

MAX_IMAGE_SIDE = 32
WINDOW_LENGTH = 256
BAND_COUNT = 24
FRAME_COUNT = 16
POWER_FLOOR = 1e-6


def _pool_axis(x: np.ndarray, axis: int, edges: np.ndarray) -> np.ndarray:
    """Return the means of `x` between consecutive `edges` along `axis`. Empty bins are dropped."""
    starts = np.unique(edges[:-1].astype(int))
    bin_sizes = np.diff(starts, append=x.shape[axis])
    trailing_axes = [1] * (x.ndim - axis - 1)
    return np.add.reduceat(x, starts, axis) / bin_sizes.reshape(-1, *trailing_axes)


def _downsample_images(images: np.ndarray) -> np.ndarray:
    for axis in (1, 2):
        if images.shape[axis] > MAX_IMAGE_SIDE:
            images = _pool_axis(images, axis, np.linspace(0, images.shape[axis], MAX_IMAGE_SIDE + 1))
    return images


def _compute_log_spectrograms(clips: np.ndarray) -> np.ndarray:
    """Return the log power of `clips`, (rows, frames), in time spans and geometric frequency bands."""
    padded = np.pad(clips.astype(np.float32), ((0, 0), (0, -clips.shape[1] % WINDOW_LENGTH)))
    windows = padded.reshape(len(clips), -1, WINDOW_LENGTH) * np.hanning(WINDOW_LENGTH).astype(np.float32)
    power = abs(rfft(windows)) ** 2
    power = _pool_axis(power, 1, np.linspace(0, power.shape[1], FRAME_COUNT + 1))
    band_edges = np.geomspace(1, power.shape[2] + 1, BAND_COUNT + 1) - 0.99  # from just above bin 0
    return np.log(_pool_axis(power, 2, band_edges) + POWER_FLOOR)


def summarise_samples(values: np.ndarray, kind: Kind) -> np.ndarray:
    """Return `values`, (rows, *sample shape), as (rows, entries): small images, spectrograms, or unchanged rows."""
    if kind == "image":
        values = _downsample_images(values)
    elif kind == "audio":
        values = _compute_log_spectrograms(values)
    return values.reshape(len(values), -1)
