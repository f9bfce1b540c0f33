"""Whole commands on directories of photographs."""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from experiments.bench.timing import benchmark_process

CLASS_COUNT = 5
NOISE_SHAPE = (24, 32, 3)  # before it is enlarged
DISTINCT_LARGE_IMAGE_COUNT = 50  # the others are hard links, which cost as much to decode


def save_photographs(directory: Path, count: int, size: tuple[int, int], distinct_count: int) -> Path:
    """Write `count` JPEG files of `size` into class subdirectories of `directory`, and return it."""
    rng = np.random.default_rng(0)
    paths = [directory / str(index % CLASS_COUNT) / f"{index}.jpg" for index in range(count)]
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if index < distinct_count:
            Image.fromarray(rng.integers(256, size=NOISE_SHAPE, dtype=np.uint8)).resize(size).save(path)
        else:
            path.hardlink_to(paths[index % distinct_count])
    return directory


def main() -> None:
    """Print the table, starting with an empty feature cache."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        os.environ["DAUG_CACHE"] = str(directory / "cache")
        small = save_photographs(directory / "small", 300, (320, 240), 300)
        for index, cache_state in enumerate(("empty", "full")):
            arguments = ("advise", small, "-o", directory / f"advice{index}")
            benchmark_process(f"`advise`, 300 images, `probe`, {cache_state} cache", "-m", "daug_cli", *arguments)
        arguments = (
            "augment",
            small,
            "--policy",
            directory / "advice0/policy.yaml",
            "--rows",
            1000,
            "-o",
            directory / "more",
        )
        benchmark_process("`augment --policy`, 1,000 new images of 320×240", "-m", "daug_cli", *arguments)
        large = save_photographs(directory / "large", 10_000, (4000, 3000), DISTINCT_LARGE_IMAGE_COUNT)
        job = f"`advise`, 10,000 files of 12 megapixels ({DISTINCT_LARGE_IMAGE_COUNT} distinct)"
        benchmark_process(job, "-m", "daug_cli", "advise", large, "-o", directory / "advice2")
