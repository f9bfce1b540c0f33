"""Writing a directory with new image or audio files, each with its anchor's size, depth and format.

Only a batch of files is in memory at a time.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from daug_cli.api.media_blending import MediaBlender
from daug_cli.api.media_sampling import MediaSampler
from daug_cli.api.new_files import NewFiles
from daug_cli.api.table_output import format_parent_names
from daug_cli.augment.generator import Context
from daug_cli.augment.protocol import Augmenter
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.device import resolve_device
from daug_cli.core.errors import DaugError
from daug_cli.core.parallel import map_in_threads, split_into_batches
from daug_cli.core.progress import track_items
from daug_cli.core.seeds import create_numpy_rng, create_torch_rng
from daug_cli.data.audio import NativeClip
from daug_cli.data.directories import MANIFEST_NAME, MediaDirectory
from daug_cli.data.images import NativeImage
from daug_cli.data.layout import list_files
from daug_cli.data.media import read_media_file
from daug_cli.experiment.results import save_table

BATCH_SIZE = 256


def _transform_image_file(augmenter: Augmenter, source: Path, path: Path, rng: torch.Generator) -> None:
    image = read_media_file(NativeImage.read, source)
    pixels = torch.from_numpy(image.pixels.astype(np.float32))
    image.write_pixels(augmenter.transform_images(pixels[None], rng, image.levels)[0].numpy(), path)


def _transform_clip_file(augmenter: Augmenter, source: Path, path: Path, rng: torch.Generator) -> None:
    clip = read_media_file(NativeClip.read, source)
    samples = clip.samples
    if samples.size:
        channels = torch.from_numpy(samples.T.astype(np.float32))
        samples = augmenter.transform_clips(channels[None], rng, clip.rate)[0].numpy().T
    clip.write_samples(samples, path)


def _write_transformed_files(
    directory: MediaDirectory, augmenter: Augmenter, anchors: np.ndarray, paths: list[Path], seed: int
) -> Iterator[np.ndarray]:
    """Transform each anchor's file at its own resolution, and yield each new file's parents, (1,)."""
    transform_file = _transform_image_file if directory.kind == "image" else _transform_clip_file
    sampler = None if augmenter.capabilities.transforms_media else MediaSampler(directory, augmenter)

    def write_file(index: int) -> np.ndarray:
        rng = create_torch_rng(seed, "file", paths[index].stem)
        if sampler:
            sampler.write_file(anchors[index], paths[index], rng)
        else:
            transform_file(augmenter, directory.train_paths[anchors[index]], paths[index], rng)
        return anchors[[index]]

    return map_in_threads(write_file, range(len(anchors)))


def _write_blended_files(
    directory: MediaDirectory, augmenter: Augmenter, anchors: np.ndarray, paths: list[Path], seed: int
) -> Iterator[np.ndarray]:
    """Draw small samples, transfer each to its anchor's file, and yield each new file's parents, (parents,)."""
    blender = MediaBlender(directory)
    draw = fit_valid_rows(augmenter, blender.train, Context(seed, resolve_device("auto")))
    rng = create_numpy_rng(seed, "files")

    def write_file(job: tuple[np.ndarray, np.ndarray, Path]) -> np.ndarray:
        sample, parents, path = job
        blender.write_file(sample, parents, path)
        return parents

    for batch in split_into_batches(len(anchors), BATCH_SIZE):
        new = draw(anchors[batch], rng)
        yield from map_in_threads(write_file, list(zip(new.x, new.parents, paths[batch], strict=True)))


def _list_new_paths(directory: MediaDirectory, anchors: np.ndarray) -> list[Path]:
    """Return a path beside each anchor, relative to the directory."""
    paths = []
    for index, anchor in enumerate(anchors):
        anchor_path = directory.train_paths[anchor]
        path = anchor_path.with_name(f"synthetic_{index:06}{anchor_path.suffix}")
        if path.exists():
            raise DaugError(f"{path} has the name of a new file; rename it")
        paths.append(path.relative_to(directory.path))
    return paths


def _copy_files(source_directory: Path, output_directory: Path) -> None:
    for path in track_items(list_files(source_directory), "copying"):
        destination = output_directory / path.relative_to(source_directory)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, destination)


def _save_manifest(directory: MediaDirectory, new_files: NewFiles, output_directory: Path) -> None:
    labels = directory.labels
    names = [path.relative_to(directory.path).as_posix() for path in directory.train_paths]
    first_parents = new_files.parents[:, 0]
    new_class_indices = labels.y[first_parents]
    class_indices = np.concatenate([labels.y, new_class_indices])
    manifest = {
        "file": [*names, *(path.as_posix() for path in new_files.paths)],
        "class": np.array(labels.classes)[class_indices],
        "synthetic": [0] * len(names) + [1] * len(new_files.paths),
        "parents": [""] * len(names) + format_parent_names(new_files.parents, names),
    }
    save_table(pd.DataFrame(manifest), output_directory / MANIFEST_NAME)


def write_directory(
    directory: MediaDirectory, augmenter: Augmenter, anchors: np.ndarray, seed: int, output_directory: Path
) -> NewFiles:
    """Copy `directory` to `output_directory`, and add a new file beside each of `anchors`, (files,), and a manifest."""
    relative_paths = _list_new_paths(directory, anchors)
    _copy_files(directory.path, output_directory)
    takes_any_resolution = augmenter.capabilities.transforms_media or augmenter.capabilities.uses_layout
    write_files = _write_transformed_files if takes_any_resolution else _write_blended_files
    paths = [output_directory / path for path in relative_paths]
    parent_lists = list(track_items(write_files(directory, augmenter, anchors, paths, seed), "writing", len(anchors)))
    parents = np.full((len(anchors), max(map(len, parent_lists))), -1)
    for row, indices in zip(parents, parent_lists, strict=True):
        row[: len(indices)] = indices
    new_files = NewFiles(relative_paths, parents)
    _save_manifest(directory, new_files, output_directory)
    return new_files
