"""A directory of images or of audio, with a subdirectory for each class."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from daug_cli.core.errors import DaugError, build_already_augmented_error
from daug_cli.data.audio import ClipScale, get_audio_suffixes, read_clips
from daug_cli.data.dataset import Dataset, Kind, Samples
from daug_cli.data.image_formats import get_image_suffixes
from daug_cli.data.images import ImageScale, read_images
from daug_cli.data.layout import Layout, Listing, find_layout, list_files
from daug_cli.data.targets import encode_targets

# In a directory that `daug augment` wrote:
MANIFEST_NAME = "synthetic.csv"
SYNTHETIC_STEM_PATTERN = r"synthetic_\d{6,}"


def _encode_classes(listings: list[Listing]) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """Return the class names, and the class indices, (files,), of each listing that is not empty."""
    class_names = [np.array([name for _, name in listing]) for listing in listings if listing]
    return encode_targets(class_names, "classification")


@dataclass(frozen=True, eq=False)
class MediaDirectory:
    """The files of a directory and their classes. No file is decoded before `load_samples`."""

    path: Path
    kind: Kind
    train: Listing
    test: Listing
    notes: tuple[str, ...]

    @cached_property
    def train_paths(self) -> list[Path]:
        """The paths of the training files, in the order of their samples."""
        return [path for path, _ in self.train]

    @cached_property
    def test_paths(self) -> list[Path]:
        """The paths of the test files, in the order of their samples."""
        return [path for path, _ in self.test]

    @cached_property
    def labels(self) -> Samples:
        """The classes of the training files, as samples with empty inputs, (files, 0)."""
        classes, (y,) = _encode_classes([self.train])
        return Samples(np.zeros((len(y), 0)), y, self.kind, classes)

    def drop_test_files(self) -> MediaDirectory:
        """Return this directory with an empty test listing."""
        return replace(self, test=[])

    def take_files(self, train_rows: np.ndarray, test_rows: np.ndarray) -> MediaDirectory:
        """Return this directory with the training and test files at these indices."""
        return replace(self, train=[self.train[row] for row in train_rows], test=[self.test[row] for row in test_rows])

    def load_samples(
        self, size: int, rate: int | None, seconds: float | None = None
    ) -> tuple[Dataset, ImageScale | ClipScale]:
        """Return the decoded files, (files, height, width, channels) or (files, frames), and their scale.

        `size` is the maximum side of an image. `rate` and `seconds` apply to clips, as in `read_clips`.
        """
        scale: ImageScale | ClipScale
        test_x = None
        sample_rate = None
        if self.kind == "image":
            unit = 1 / 255
            train_x, scale, conversion_note = read_images(self.train_paths, size)
            if self.test:
                test_x, _, _ = read_images(self.test_paths, size, scale)
        else:
            unit = 1  # an int, since its repr is part of `Dataset.fingerprint`
            train_x, scale, conversion_note = read_clips(self.train_paths, rate, seconds)
            sample_rate = scale.rate
            if self.test:
                test_x, _, _ = read_clips(self.test_paths, scale.rate, scale.seconds, scale.full_scale)
        classes, labels = _encode_classes([self.train, self.test])
        train = Samples(train_x, labels[0], self.kind, classes, unit, sample_rate=sample_rate)
        test = None if test_x is None else replace(train, x=test_x, y=labels[1])
        notes = (conversion_note, *self.notes) if conversion_note else self.notes
        return Dataset(train, test, notes=notes), scale


def _list_visible_files(directory: Path) -> list[Path]:
    """Return the files in the subdirectories of `directory`, except hidden ones.

    A directory is also hidden if its name starts with an underscore, as Speech Commands' background noise does.
    """
    visible_paths = []
    for path in list_files(directory):
        *directory_names, file_name = path.relative_to(directory).parts
        is_hidden = file_name.startswith(".") or any(name.startswith((".", "_")) for name in directory_names)
        if directory_names and not is_hidden:
            visible_paths.append(path)
    return visible_paths


def _get_suffixes(kind: Kind) -> set[str]:
    return get_image_suffixes() if kind == "image" else get_audio_suffixes()


def _select_files(paths: list[Path], kind: Kind) -> list[Path]:
    suffixes = _get_suffixes(kind)
    return [path for path in paths if path.suffix.lower() in suffixes]


def _infer_kind(paths: list[Path]) -> Kind:
    """Return the kind that has more files among `paths`, or "image" on a tie."""
    image_count = len(_select_files(paths, "image"))
    if 2 * image_count >= len(paths):  # avoids importing soundfile
        return "image"
    return "image" if image_count >= len(_select_files(paths, "audio")) else "audio"


def _match_test_classes(train: Listing, test: Listing) -> Listing:
    """Return `test` with its class names in the letter case of `train`. It is empty if the two share no class."""
    train_names = {name for _, name in train}
    train_names_by_casefold = {name.casefold(): name for _, name in train}
    matched = []
    for path, name in test:
        if name in train_names:
            matched.append((path, name))
        elif name:
            matched.append((path, train_names_by_casefold.get(name.casefold(), name)))
    shares_class = any(name in train_names for _, name in matched)
    return matched if shares_class else []


def _check_training_files(directory: Path, layout: Layout) -> None:
    """Raise `DaugError` if `layout` has no training files, or has synthetic ones."""
    if not layout.train:
        raise DaugError(
            f"{directory} has no training files outside a test or validation directory; "
            "add a subdirectory for each class"
        )
    if any(re.fullmatch(SYNTHETIC_STEM_PATTERN, path.stem) for path, _ in layout.train):
        raise build_already_augmented_error(directory)


def _list_test_directory(test_directory: Path, train_directory: Path, train: Listing, kind: Kind) -> Listing:
    """Return the test files of `test_directory`, or its training files if it has no test split."""
    if not test_directory.is_dir():
        raise DaugError(f"{test_directory} is not a directory; give test data in the form of the training data")
    layout = find_layout(test_directory, _select_files(_list_visible_files(test_directory), kind))
    test = _match_test_classes(train, layout.test or layout.train)
    if not test:
        raise DaugError(
            f"{test_directory} has no {kind} files in subdirectories named after the classes; "
            f"use the layout of {train_directory}"
        )
    return test


def open_directory(directory: Path, test_directory: Path | None = None) -> MediaDirectory:
    """List the media files of `directory` by split and class. `test_directory`, if given, replaces its test files."""
    paths = _list_visible_files(directory)
    kind = _infer_kind(paths)
    media_paths = _select_files(paths, kind)
    if not media_paths:
        raise DaugError(
            f"{directory} has no images or audio in subdirectories; put each class's files in a subdirectory"
        )
    layout = find_layout(directory, media_paths)
    _check_training_files(directory, layout)

    notes = []
    test = _match_test_classes(layout.train, layout.test)
    if layout.test and not test:
        if len({name for _, name in layout.train}) == 1:
            first_test_path, _ = layout.test[0]
            raise DaugError(
                f"{first_test_path.parent} is interpreted as a test directory, which leaves one class; "
                "if it is a class, rename it"
            )
        notes.append(f"test files outside the training classes' directories, which are not used: {len(layout.test):,}")
    if test_directory:
        test = _list_test_directory(test_directory, directory, layout.train, kind)

    if layout.unused_count:
        notes.append(f"validation files and others outside the classes, which are not used: {layout.unused_count:,}")
    suffixes = _get_suffixes(kind)
    ignored_paths = [path for path in paths if path.suffix.lower() not in suffixes]
    if ignored_paths:
        notes.append(f"left out, as not {kind} files: {len(ignored_paths):,}, such as {ignored_paths[0]}")
    return MediaDirectory(directory, kind, layout.train, test, tuple(notes))
