"""Users' .npz and .npy files. Nothing is ever unpickled."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from daug_cli.core.errors import DaugError, build_already_augmented_error
from daug_cli.data.dataset import Dataset, Kind, Samples, TaskType, require_finite
from daug_cli.data.targets import encode_targets

ARRAY_SUFFIXES = ".npz", ".npy"
# The recognised array names, in order of precedence.
INPUT_NAMES = "x_train", "train_x", "train_images", "x", "images", "data", "features", "inputs", "arr_0"
TARGET_NAMES = "y_train", "train_y", "train_labels", "y", "labels", "target", "targets", "label", "arr_1"
IMAGE_CHANNEL_COUNTS = 1, 3, 4
MIN_IMAGE_SIDE = 8
MAX_IMAGE_ASPECT_RATIO = 4
MAX_IMAGE_RANGE_RATIO = 4  # of the range of all pixels to the range of one pixel row or column
MAX_UNSCALED_PIXEL_VALUE = 16  # images with a larger value are assumed to range from 0 to 255


@dataclass(frozen=True, eq=False)
class _Subset:
    """The training or the test arrays of a file."""

    x: np.ndarray  # (rows, features), or images as (rows, height, width, channels)
    y: np.ndarray  # (rows, ...), not encoded


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """Return the arrays in the file `path` by name. The one array of an .npy file is named `x`."""
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {"x": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise DaugError(f"{path} is damaged or holds Python objects; save plain arrays with numpy.savez") from error


def find_array_names(arrays: dict[str, np.ndarray], target: str | None, path: Path) -> tuple[str, str | None]:
    """Return the names of the training inputs and of their targets among `arrays`, matched in any letter case.

    `target` is an array name or a column index. The second name is None if the targets have no array of their own.
    """
    names_by_lowercase = {name.lower(): name for name in arrays}

    def find_first_name(candidates: Sequence[str]) -> str | None:
        return next((names_by_lowercase[name] for name in candidates if name in names_by_lowercase), None)

    x_name = find_first_name(INPUT_NAMES)
    if target is None:
        y_name = find_first_name(TARGET_NAMES)
        requires_target_array = len(arrays) > 1
    else:
        fallback_names = TARGET_NAMES if target == "-1" else ()
        y_name = find_first_name([target.lower(), *fallback_names])
        requires_target_array = not target.lstrip("-").isdigit()
    if x_name is None or (y_name is None and requires_target_array):
        raise DaugError(f"{path} has the arrays {', '.join(arrays)}; name the inputs x and the targets {target or 'y'}")
    return x_name, y_name


def _find_test_name(arrays: dict[str, np.ndarray], train_name: str) -> str | None:
    """Return the name of the test array that corresponds to `train_name`, such as `x_test` for `x_train` or `x`."""
    train_name = train_name.lower()
    expected = train_name.replace("train", "test") if "train" in train_name else f"{train_name}_test"
    return next((name for name in arrays if name.lower() == expected), None)


def is_channels_first(x: np.ndarray) -> bool:
    """Return whether `x` has the shape (rows, channels, height, width)."""
    return x.ndim == 4 and x.shape[3] not in IMAGE_CHANNEL_COUNTS and x.shape[1] in IMAGE_CHANNEL_COUNTS


def is_series(x: np.ndarray) -> bool:
    """Return whether `x`, (rows, a, b), holds series with channels rather than grey images.

    The lines of an image, its pixel rows and columns, share one scale. A line with a narrow range is evidence of a
    series, unless that range includes the background value.
    """
    if x.ndim != 3 or x.dtype in (np.uint8, np.bool):
        return False
    short_side, long_side = sorted(x.shape[1:])
    if short_side < MIN_IMAGE_SIDE or long_side > MAX_IMAGE_ASPECT_RATIO * short_side:
        return True
    minima = x.min(0).astype(np.float64)
    maxima = x.max(0).astype(np.float64)
    total_range = maxima.max() - minima.min()
    for axis in (0, 1):
        line_minima = minima.min(axis)
        line_maxima = maxima.max(axis)
        includes_background = (line_minima == minima.min()) | (line_maxima == maxima.max())
        is_narrow = MAX_IMAGE_RANGE_RATIO * (line_maxima - line_minima) < total_range
        if (is_narrow & ~includes_background).any() or is_narrow.mean() > 0.5:
            return True
    return False


def convert_inputs(x: np.ndarray, description: str, flatten: bool) -> np.ndarray:
    """Validate `x`, and return it as float64 (rows, features), or uint8 or float32 (rows, height, width, channels)."""
    if x.dtype.kind not in "biuf" or not 1 <= x.ndim <= 4 or not x.size:
        raise DaugError(f"{description} is {x.dtype} of shape {x.shape}; give numbers, as a table or a stack of images")
    require_finite(x, description)
    if flatten or x.ndim <= 2:
        return np.ascontiguousarray(x.reshape(len(x), -1), np.float64)
    if is_channels_first(x):
        x = x.transpose(0, 2, 3, 1)
    elif x.ndim == 3:
        x = x[..., None]
    return np.ascontiguousarray(x, np.uint8 if x.dtype == np.uint8 else np.float32)


def infer_pixel_unit(images: np.ndarray) -> float:
    """Return `Samples.unit` for `images`: 1/255 if their values are those of 8 bits, and otherwise 1."""
    return 1 / 255 if images.dtype == np.uint8 or images.max() > MAX_UNSCALED_PIXEL_VALUE else 1.0


def _split_target_column(table: np.ndarray, target: str | None, path: Path) -> _Subset:
    """Split `table`, (rows, columns), into the column with the index `target` and the other columns."""
    if target is None:
        raise DaugError(f"{path} is a table; give its target's column index, or -1 for the last column")
    column = int(target)
    column_count = table.shape[1]
    if not -column_count <= column < column_count:
        raise DaugError(f"{path} has {column_count} columns; give a target from 0 to {column_count - 1}, or -1")
    return _Subset(np.delete(table, column, 1), table[:, column])


def _read_subsets(path: Path, target: str | None, flatten: bool | None = None) -> list[_Subset]:
    """Return the training subset of the file `path`, and then its test subset if it has one.

    `flatten` turns each sample into one table row. By default it applies to series.
    """
    arrays = load_arrays(path)
    if "synthetic" in arrays and "parents" in arrays:
        raise build_already_augmented_error(path)
    train_x_name, train_y_name = find_array_names(arrays, target, path)
    if flatten is None:
        train_x = arrays[train_x_name]
        flatten = train_x.dtype.kind in "iuf" and train_x.size > 0 and is_series(train_x)

    def read_subset(x_name: str, y_name: str | None) -> _Subset:
        x = convert_inputs(arrays[x_name], f"{x_name} in {path}", flatten)
        if train_y_name:
            subset = _Subset(x, arrays[y_name] if y_name else np.zeros(0))
        elif arrays[x_name].ndim > 2:
            subset = _Subset(x, np.zeros(len(x), int))  # inpainting and augmentation need no labels
        else:
            subset = _split_target_column(x, target, path)
        if subset.y.shape[:1] != (len(x),):
            raise DaugError(
                f"{x_name} in {path} has {len(x):,} rows and its targets have shape {subset.y.shape}; "
                "give one target for each row"
            )
        require_finite(subset.y, f"the targets in {path}")
        return subset

    subsets = [read_subset(train_x_name, train_y_name)]
    if test_x_name := _find_test_name(arrays, train_x_name):
        test_y_name = _find_test_name(arrays, train_y_name) if train_y_name else None
        subsets.append(read_subset(test_x_name, test_y_name))
    return subsets


def read_arrays(
    path: Path, target: str | None = None, task: TaskType | None = None, test: Path | None = None
) -> Dataset:
    """Return the data set in the file `path`. The file `test`, if given, replaces its test arrays."""
    subsets = _read_subsets(path, target)
    train_x = subsets[0].x
    kind: Kind = "table" if train_x.ndim == 2 else "image"
    if test:
        test_subset = _read_subsets(test, target, flatten=kind == "table")[-1]
        subsets = [subsets[0], test_subset]
    test_shape = subsets[-1].x.shape[1:]
    if test_shape != train_x.shape[1:]:
        raise DaugError(f"the test samples have shape {test_shape}, not {train_x.shape[1:]}; use the training shape")

    unit = infer_pixel_unit(train_x) if kind == "image" else 1.0
    classes, targets = encode_targets([subset.y for subset in subsets], task)
    samples = [Samples(subset.x, y, kind, classes, unit) for subset, y in zip(subsets, targets, strict=True)]
    return Dataset(train=samples[0], test=samples[1] if len(samples) > 1 else None)
