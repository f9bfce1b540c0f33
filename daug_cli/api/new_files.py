"""`NewFiles` has a module of its own, since a dataclass field of its type would resolve a lazy import of torch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class NewFiles:
    """The files that were added to a directory."""

    paths: list[Path]  # relative to the output directory
    parents: np.ndarray  # (files, parents) indices of training files: the anchor first, padded with -1
