"""The base class of the estimators that save the PNL paper's figures of sample images."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
lazy from sklearn.metrics import pairwise_distances_argmin_min

from daug_cli.augment.generator import get_class_indices
from daug_cli.core.errors import DaugError
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.result_rows import NEAREST_STRIP_PREFIX, GalleryRow
from daug_cli.settings import Count, Settings
from daug_cli.study import Cell, Outcome, Study, Variant

MAX_CLASS_COUNT = 10  # a figure has one column for each class
RGB_CHANNEL_COUNT = 3


@dataclass(frozen=True, eq=False)
class Strip:
    """One row of a figure."""

    images: np.ndarray  # (classes, height, width, channels)
    has_result_row: bool = True  # whether results.csv reports the distance to the nearest training images


@dataclass(frozen=True, eq=False)
class GalleryFigure:
    """A grid of images."""

    title: str
    strips: dict[str, Strip]  # by label, from top to bottom
    column_labels: list[str] | None = None  # by default the classes


class Gallery(Settings):
    """An estimator that fits schemes to `per_class` images of each class. A subclass implements `build_figures`."""

    required_schemes: ClassVar[tuple[str, ...]]
    per_class: Count

    def check(self, study: Study, name: str) -> None:
        """Raise `DaugError` unless the data can be images and the variants are exactly `required_schemes`."""
        if study.source.kind not in ("image", None):
            raise DaugError(f"{name} shows images and dataset={study.names['dataset']} has none; use dataset=mnist_5k")
        if sorted(variant.name for variant in study.variants) != sorted(self.required_schemes):
            scheme_list = ",".join(self.required_schemes)
            raise DaugError(f"{name} draws one setting of each of its schemes; use augment=[{scheme_list}]")

    def cells(self, study: Study, name: str) -> list[Cell]:
        """Return one cell, which computes all the figures."""
        return [Cell(name, partial(self._compute_outcome, study, name))]

    def build_figures(self, study: Study, train: Samples) -> dict[str, GalleryFigure]:
        """Return the figures, by name, for schemes that are fitted to `train`."""
        raise NotImplementedError

    def _sample_training_images(self, study: Study, name: str) -> Samples:
        """Return up to `per_class` random images of each of the first `MAX_CLASS_COUNT` non-empty classes."""
        samples = study.data.train
        if samples.kind != "image" or not samples.classes or samples.x.shape[3] not in (1, RGB_CHANNEL_COUNT):
            raise DaugError(f"{name} needs grey or colour images in classes; use dataset=mnist_5k")
        rng = create_numpy_rng(study.seed, "gallery")
        class_indices = list_nonempty_class_indices(samples)[:MAX_CLASS_COUNT]
        selected_indices = [rng.permutation(indices)[: self.per_class] for indices in class_indices]
        return samples.take(np.concatenate(selected_indices))

    def _compute_outcome(self, study: Study, name: str, checkpoint_directory: Path) -> Outcome:
        train = self._sample_training_images(study, name)
        records = []
        arrays = {}
        for figure_name, figure in self.build_figures(study, train).items():
            for key, array in _convert_to_arrays(figure, train, study.source_label).items():
                arrays[f"gallery/{figure_name}/{key}"] = array
            for label, strip in figure.strips.items():
                if not strip.has_result_row:
                    continue
                _, distances = find_nearest_images(train, strip.images)
                row = GalleryRow(estimator=name, figure=figure_name, strip=label, distance_to_nearest=distances.mean())
                records.append(row.to_record())
        return Outcome(records, arrays)


def _convert_to_arrays(figure: GalleryFigure, train: Samples, source_label: str) -> dict[str, np.ndarray]:
    """Return the entries of arrays.npz for `figure`. Its images are (strips, classes, height, width, 3)."""
    rgb_strips = [
        np.broadcast_to(strip.images, (*strip.images.shape[:3], RGB_CHANNEL_COUNT)) for strip in figure.strips.values()
    ]
    return {
        "title": np.array(f"{figure.title}: {source_label}, fitted to {len(train):,} images"),
        "labels": np.array(list(figure.strips)),
        "columns": np.array(figure.column_labels or np.array(train.classes)[np.unique(train.y)]),
        "images": np.array(rgb_strips, np.float32),
    }


def get_variant(study: Study, name: str) -> Variant:
    """Return the variant of the scheme `name`, which is one of `Gallery.required_schemes`."""
    return next(variant for variant in study.variants if variant.name == name)


def require_scheme[Scheme](study: Study, name: str, scheme_class: type[Scheme]) -> Scheme:
    """Return the scheme `name`, or raise `DaugError` if its `_target_` is not `scheme_class` or a subclass."""
    scheme = get_variant(study, name).scheme
    if not isinstance(scheme, scheme_class):
        raise DaugError(
            f"augment={name} is a {type(scheme).__name__}, which the paper's figures cannot use; "
            f"set its _target_ to {scheme_class.__module__}.{scheme_class.__name__}"
        )
    return scheme


def list_nonempty_class_indices(train: Samples) -> list[np.ndarray]:
    """Return the row indices, (rows of the class,), of each class that has rows in `train`."""
    return [indices for indices in get_class_indices(train) if len(indices)]


def find_first_class_indices(train: Samples) -> np.ndarray:
    """Return the index of the first row of each class that has rows in `train`, (classes,)."""
    return np.unique_all(train.y).indices


def is_grey(train: Samples) -> bool:
    """Return whether the images have one channel."""
    return train.x.shape[3] == 1


def add_nearest_strips(train: Samples, strips: dict[str, Strip]) -> dict[str, Strip]:
    """Return `strips`, each followed by the nearest training images."""
    paired_strips = {}
    for label, strip in strips.items():
        nearest_images, _ = find_nearest_images(train, strip.images)
        paired_strips[label] = strip
        paired_strips[f"{NEAREST_STRIP_PREFIX}{label}"] = Strip(nearest_images, has_result_row=False)
    return paired_strips


def find_nearest_images(train: Samples, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest training image to each of `images`, (rows, height, width, channels), and its distance.

    The distances, (rows,), are root mean square differences over the pixels and channels.
    """
    training_points = train.values(np.float32).reshape(len(train), -1)
    query_points = images.reshape(len(images), -1).astype(np.float32)
    nearest_indices, distances = pairwise_distances_argmin_min(query_points, training_points)
    value_count = training_points.shape[1]
    return train.take(nearest_indices).values(), distances / value_count**0.5
