"""Whole commands and Python entry points, at the usual size and at ten times the rows or features."""

import compileall
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import daug_cli
from experiments.bench.timing import benchmark_process, compare_processes

PNL_SCRIPT = """
from daug_cli import PNL
from experiments.named import load_named_dataset
digits = load_named_dataset("mnist").train
PNL(n_samples=12_000, random_state=0).fit_resample(digits.x, digits.y)
"""
SMOTE_SCRIPT = """
import sys, pandas as pd; from imblearn.over_sampling import SMOTE
table = pd.read_csv(sys.argv[1], header=None)
x, y = SMOTE(random_state=0).fit_resample(table.iloc[:, :-1], table.iloc[:, -1])
pd.concat([x, y], axis=1).to_csv(sys.argv[2], header=False, index=False)
"""
START_UP_COMMANDS = ("--help", "list", "run +ridg=1", "run features=random_mlp features.widths=[200000]")
RUN_OVERRIDES = (
    "+exp=mnist_inpainting",
    "dataset.dim=100",
    "dataset.rows=500000",
    "dataset.dim=1000",
    "dataset=sonar augment=[none,pnl] estimator=classifier budget=paper",
)
ADVICE_MODELS_BY_TABLE_SHAPE = {
    (1000, 50): ("ridge", "random_features", "logistic", "knn", "forest", "boosting", "mlp"),
    (10_000, 50): ("ridge",),
    (1000, 500): ("ridge",),
}
WIDE_TABLE_SHAPE = (100, 6000)
AUGMENT_TABLE_SHAPES = ((1000, 50), (100_000, 50))
IMBALANCED_TABLE_SHAPE = (1000, 50)
MINORITY_FRACTION = 0.2
TARGET_ARGUMENTS = ("--target", "-1")
IMAGE_COUNT = 1500
IMAGE_SIDE = 256
NOISE_IMAGE_SHAPE = (32, 32, 3)  # before it is enlarged to `IMAGE_SIDE`


def save_random_table(
    directory: Path, row_count: int, feature_count: int, positive_fraction: float | None = None
) -> Path:
    """Write normal features and, in the last column, a binary target to a CSV file in `directory`. Return its path.

    Without `positive_fraction`, the two classes are about equally frequent.
    """
    x = np.random.default_rng(0).normal(size=(row_count, feature_count))
    scores = x[:, 0] * x[:, 1] + x[:, 2]
    threshold = 0 if positive_fraction is None else np.quantile(scores, 1 - positive_fraction)
    y = scores > threshold
    path = directory / "in.csv"
    np.savetxt(path, np.column_stack([x, y]), fmt="%.6g", delimiter=",")
    return path


def save_random_images(directory: Path) -> None:
    """Write `IMAGE_COUNT` JPEG files of smooth noise to two class directories in `directory`."""
    rng = np.random.default_rng(0)
    for index in range(IMAGE_COUNT):
        path = directory / str(index % 2) / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(256, size=NOISE_IMAGE_SHAPE, dtype=np.uint8)
        Image.fromarray(pixels).resize((IMAGE_SIDE, IMAGE_SIDE)).save(path)


def benchmark_command(job: str, *arguments: object) -> None:
    """Print the time and the peak memory of `daug` with `arguments`."""
    benchmark_process(job, "-m", "daug_cli", *arguments)


def _benchmark_runs(directory: Path) -> None:
    for index, overrides in enumerate(RUN_OVERRIDES):
        benchmark_command(f"`daug run {overrides}`", "run", *overrides.split(), f"out={directory}/run{index}")
    benchmark_command("`daug report` of the first", "report", directory / "run0")


def _benchmark_advice(directory: Path) -> None:
    for (row_count, feature_count), model_names in ADVICE_MODELS_BY_TABLE_SHAPE.items():
        path = save_random_table(directory, row_count, feature_count)
        for model_name in model_names:
            job = f"`daug advise`, {row_count:,} × {feature_count}, `{model_name}`"
            output_directory = directory / f"{row_count}-{feature_count}-{model_name}"
            benchmark_command(job, "advise", path, *TARGET_ARGUMENTS, "--model", model_name, "-o", output_directory)


def _benchmark_table_augmentation(directory: Path) -> None:
    for row_count, feature_count in AUGMENT_TABLE_SHAPES:
        path = save_random_table(directory, row_count, feature_count)
        job = f"`daug augment`, {row_count:,} new rows from {row_count:,} × {feature_count}"
        output_path = directory / f"{row_count}.csv"
        benchmark_command(job, "augment", path, *TARGET_ARGUMENTS, "--rows", row_count, "-o", output_path)


def benchmark_balancing(directory: Path) -> None:
    """Print the time and the peak memory of `daug augment --balance` beside those of `SMOTE_SCRIPT`."""
    row_count, feature_count = IMBALANCED_TABLE_SHAPE
    path = save_random_table(directory, row_count, feature_count, MINORITY_FRACTION)
    job = f"`daug augment --balance`, {row_count:,} × {feature_count}, against a pandas and SMOTE script"
    command = ["augment", path, *TARGET_ARGUMENTS, "--balance", "--force", "-o", directory / "balanced.csv"]
    compare_processes(job, ["-m", "daug_cli", *command], ["-c", SMOTE_SCRIPT, path, directory / "smote.csv"])


def _benchmark_wide_advice(directory: Path) -> None:
    row_count, feature_count = WIDE_TABLE_SHAPE
    path = save_random_table(directory, row_count, feature_count)
    job = f"`daug advise`, {row_count} × {feature_count:,}"
    benchmark_command(job, "advise", path, *TARGET_ARGUMENTS, "-o", directory / "wide")


def _benchmark_image_augmentation(directory: Path) -> None:
    image_directory = directory / "images"
    save_random_images(image_directory)
    job = f"`daug augment`, {IMAGE_COUNT:,} new images from {IMAGE_COUNT:,} JPEGs of {IMAGE_SIDE} px"
    benchmark_command(job, "augment", image_directory, "--rows", IMAGE_COUNT, "-o", directory / "more-images")


def main() -> None:
    """Print one table row for each command."""
    compileall.compile_dir(Path(daug_cli.__file__).parent, quiet=1)  # as pip has compiled the peer's libraries
    for command in START_UP_COMMANDS:
        benchmark_command(f"`daug {command}`", *command.split())
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        _benchmark_runs(directory)
        _benchmark_advice(directory)
        _benchmark_table_augmentation(directory)
        benchmark_balancing(directory)
        _benchmark_wide_advice(directory)
        _benchmark_image_augmentation(directory)
    benchmark_process("`PNL`: encode 60,000 MNIST digits and make 12,000", "-c", PNL_SCRIPT)
