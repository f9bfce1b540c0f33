"""Opening a user's own data: a table, arrays, or a directory of images or audio."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from daug_cli.core import progress
from daug_cli.core.errors import DaugError
from daug_cli.data import arrays
from daug_cli.data.dataset import Dataset, Samples
from daug_cli.data.directories import MediaDirectory, open_directory
from daug_cli.data.sampling import group_duplicates
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.splits.file_names import plan_pattern_split, select_file_split
from daug_cli.data.splits.selection import plan_random_split
from daug_cli.data.tabular.inference import ColumnTypeInferrer
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.splitting import plan_table_split, plan_test_split
from daug_cli.data.tabular.table import SizeCheck, Table

MAX_LISTED_CLASS_COUNT = 8


@dataclass(frozen=True, eq=False)
class UserData:
    """A user's data set, with the table or the directory that it was read from. Arrays have neither."""

    data: Dataset
    options: ReadOptions
    table: Table | None = None
    test_inferrer: ColumnTypeInferrer | None = None  # of the test table
    directory: MediaDirectory | None = None

    def plan_split(self) -> SplitPlan:
        """Return the split of the training rows that `options` specify, or else the one inferred from ids and dates."""
        train = self.data.train
        if self.table:
            return plan_table_split(self.table)
        if self.directory and self.options.group is not None:
            return plan_pattern_split(self.directory.train_paths, self.directory.path, str(self.options.group))
        if self.options.split == "random":
            return plan_random_split(len(train), "as asked")
        if self.directory:
            return select_file_split(self.directory.train_paths, train)
        return plan_random_split(len(train), "arrays have no ids or dates")

    def plan_test_split(self, plan: SplitPlan) -> SplitPlan | None:
        """Return the grouping or order of `plan` for the test rows, or None if they lack its column or pattern."""
        if plan.column is None or self.data.test is None:
            return None
        if self.directory:
            paths = self.directory.test_paths
            with suppress(DaugError):  # the pattern need not match the names of the test files
                return plan_pattern_split(paths, Path(paths[0].anchor), plan.column)
        return plan_test_split(plan, self.test_inferrer) if self.test_inferrer else None


def describe_task(train: Samples) -> str:
    """Return one line with the task of `train`, and its target range or its class sizes."""
    if not train.classes:
        return f"Task: regression, with targets from {train.y.min():.6g} to {train.y.max():.6g}"
    class_sizes = np.bincount(train.y)[:MAX_LISTED_CLASS_COUNT]
    entries = [f"{name} ({size:,})" for name, size in zip(train.classes, class_sizes, strict=False)]
    if len(train.classes) > MAX_LISTED_CLASS_COUNT:
        entries.append("...")
    return f"Task: classification, with {len(train.classes)} classes: {', '.join(entries)}"


def _describe_shape(samples: Samples) -> str:
    if samples.kind == "audio":
        return f"{len(samples):,} clips of {samples.x.shape[1]:,} frames"
    noun = "images" if samples.kind == "image" else "samples"
    sample_shape = "×".join(map(str, samples.x.shape[1:]))
    return f"{len(samples):,} {noun} of {sample_shape} values"


def _build_notes(data: Dataset) -> tuple[str, ...]:
    """Return the notes of `data`, and one more if any test inputs duplicate training inputs."""
    if not data.test:
        return data.notes
    groups = group_duplicates(np.concatenate([data.train.x, data.test.x]))
    train_groups, test_groups = np.split(groups, [len(data.train)])
    duplicate_count = np.isin(test_groups, train_groups).sum()
    if not duplicate_count:
        return data.notes
    note = f"test rows whose inputs are also in the training data: {duplicate_count:,} of {len(data.test):,}"
    return (*data.notes, note)


def is_table_path(path: Path) -> bool:
    """Return whether `path` is read as a table: it is neither a directory nor a NumPy file."""
    return not path.is_dir() and path.suffix.lower() not in arrays.ARRAY_SUFFIXES


def check_options(path: Path, options: ReadOptions, test: Path | None = None) -> None:
    """Raise `DaugError` if `path` or `test` does not exist, or if `options` conflict or do not apply to `path`."""
    for input_path in (path, test):
        if input_path and not input_path.exists():
            raise DaugError(f"{input_path} does not exist; check the path")
    has_group = options.group is not None
    has_time = options.time is not None
    if [has_group, has_time, options.split == "random"].count(True) > 1:
        raise DaugError("group, time and split=random each determine the split; give only one of them")
    if is_table_path(path):
        return
    has_group_column = has_group and not path.is_dir()  # for a directory, `group` is a pattern over file names
    if has_time or options.types or has_group_column:
        raise DaugError(f"{path} has no named columns; a group column, a time column and column types are for tables")
    if path.is_dir() and options.task == "regression":
        raise DaugError(f"the subdirectories of {path} are classes; omit the task regression")


def describe_user_data(path: Path, user_data: UserData) -> UserData:
    """Log the shape, column types and task of the data from `path`, and return it with its name and notes."""
    data = user_data.data
    input_lines = user_data.table.format_description_lines() if user_data.table else [_describe_shape(data.train)]
    description = "\n".join([*input_lines, describe_task(data.train)])
    progress.log_message(f"{path}: {description}")
    return replace(user_data, data=replace(data, caveat=path.resolve().name, notes=_build_notes(data)))


def open_data(
    path: Path,
    options: ReadOptions,
    test: Path | None = None,
    size: int = 64,
    rate: int | None = None,
    seconds: float | None = None,
    check_size: SizeCheck | None = None,
) -> UserData:
    """Read the data at `path` and `test`, and log its shape, column types and task.

    `size`, `rate` and `seconds` are as for `MediaDirectory.load_samples`. `check_size` is called as soon as the size
    of the data is known, before column types are inferred or files are decoded.
    """
    check_options(path, options, test)
    table = None
    test_inferrer = None
    directory = None
    if is_table_path(path):
        table = Table(path, options, check_size)
        data, test_inferrer = table.build_dataset(test)
    elif path.is_dir():
        directory = open_directory(path, test)
        if check_size:
            check_size(len(directory.train), 1)
        data, _ = directory.load_samples(size, rate, seconds)
    else:
        target = None if options.target is None else str(options.target)
        data = arrays.read_arrays(path, target, options.task, test)
    return describe_user_data(path, UserData(data, options, table, test_inferrer, directory))
