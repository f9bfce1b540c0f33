"""The contact sheet of an augmented directory of images."""

from pathlib import Path

import matplotlib
import numpy as np

from daug_cli.api.new_files import NewFiles
from daug_cli.core.files import write_atomically
from daug_cli.data.directories import MediaDirectory
from daug_cli.data.images import read_images, resize_channels
from daug_cli.report.image_grid import draw_image_grid
from daug_cli.report.style import STYLE

MAX_COLUMN_COUNT = 10
MAX_CLASS_COUNT = 8
THUMBNAIL_SIDE = 96


def _read_thumbnails(anchor_path: Path, new_path: Path) -> np.ndarray:
    """Return both images, (2, side, side, channels) in [0, 1], centred on white squares."""
    images = read_images([anchor_path, new_path], THUMBNAIL_SIDE)[0] / 255
    zoom = THUMBNAIL_SIDE / max(images.shape[1:3])
    height = max(1, round(images.shape[1] * zoom))
    width = max(1, round(images.shape[2] * zoom))
    top = (THUMBNAIL_SIDE - height) // 2
    left = (THUMBNAIL_SIDE - width) // 2
    squares = np.ones((2, THUMBNAIL_SIDE, THUMBNAIL_SIDE, images.shape[3]))
    squares[:, top : top + height, left : left + width] = [resize_channels(image, height, width) for image in images]
    return squares


def save_contact_sheet(directory: MediaDirectory, new_files: NewFiles, output_directory: Path) -> None:
    """Save contact_sheet.png, with some of the written images of each class, each under its anchor."""
    anchors = new_files.parents[:, 0]
    labels = directory.labels.y[anchors]
    rows = {}
    for label in np.unique(labels)[:MAX_CLASS_COUNT]:
        indices = np.flatnonzero(labels == label)[:MAX_COLUMN_COUNT]
        pairs = [
            _read_thumbnails(directory.train_paths[anchors[index]], output_directory / new_files.paths[index])
            for index in indices
        ]
        class_name = directory.labels.classes[label]
        rows[f"{class_name}: first parent"] = [pair[0] for pair in pairs]
        rows[f"{class_name}: new"] = [pair[1] for pair in pairs]
    with matplotlib.rc_context(STYLE), write_atomically(output_directory / "contact_sheet.png") as path:
        draw_image_grid(rows.items(), "New images, each under its first parent").savefig(path)
