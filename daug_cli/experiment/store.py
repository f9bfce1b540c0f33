"""The directory of a run in progress: its lock, its metadata and its cache of completed cells."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from daug_cli.core.errors import DaugError
from daug_cli.core.files import PARTIAL_PREFIX, write_atomically
from daug_cli.experiment.results import RunMetadata, list_job_directories, load_metadata
from daug_cli.study import Outcome

CELL_DIRECTORY_NAME = ".cells"
OUTPUT_FILE_PATTERNS = ("results.csv", "config.yaml", "arrays.npz", "*.png", "*.pdf", "*.md", "*.tex")
DIGEST_LENGTH = 24  # hexadecimal digits


class CompletedCell(NamedTuple):
    """A cell's outcome, and the time that its computation took."""

    outcome: Outcome
    duration_seconds: float


def compute_digest(*values: object) -> str:
    """Return a hash of `values` that ignores the order of dictionary keys. A non-JSON value is hashed as its `str`."""
    serialised_values = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(serialised_values.encode()).hexdigest()[:DIGEST_LENGTH]


@cache
def compute_code_digest() -> str:
    """Return the digest of all Python source files of the package."""
    package_directory = Path(__file__).parents[1]
    source_paths = sorted(package_directory.rglob("*.py"))
    return compute_digest([path.read_text(encoding="utf-8") for path in source_paths])


@contextmanager
def lock_run_directory(run_directory: Path, settings_digest: str) -> Iterator[RunMetadata | None]:
    """Create and lock `run_directory`, and yield the metadata of a previous attempt with `settings_digest`, if any.

    If no cell or result has been saved when the block exits, the files that the run created are deleted.
    """
    is_new_directory = not run_directory.exists()
    # Validate before the lock file is created, so that a rejected directory is not modified.
    _load_previous_metadata(run_directory, settings_digest)
    cell_directory = run_directory / CELL_DIRECTORY_NAME
    cell_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(cell_directory / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise DaugError(f"another run is using {run_directory}; wait for it, or choose another out") from error
    with lock:
        # Another process may have written to the directory since the first validation.
        previous_metadata = _load_previous_metadata(run_directory, settings_digest)
        for stale_directory in run_directory.rglob(f"{PARTIAL_PREFIX}*"):
            shutil.rmtree(stale_directory, ignore_errors=True)
        try:
            yield previous_metadata
        finally:
            if not _has_saved_results(run_directory):
                _remove_run_files(run_directory)
                if is_new_directory:
                    with suppress(OSError):
                        run_directory.rmdir()


def _load_previous_metadata(run_directory: Path, settings_digest: str) -> RunMetadata | None:
    """Return the metadata of the run to resume, if any. Raise DaugError if a run would overwrite other results."""
    if not (run_directory / "run.json").exists():
        if list_job_directories(run_directory) or _has_output_files(run_directory):
            raise DaugError(
                f"{run_directory} contains other files that a run might overwrite; choose an empty or new out"
            )
        return None
    metadata = load_metadata(run_directory)
    if metadata["settings"] == settings_digest:
        return metadata
    if _has_saved_results(run_directory):
        raise DaugError(f"{run_directory} contains a run with a different config; choose another out")
    return None


def _has_output_files(run_directory: Path) -> bool:
    return any(any(run_directory.glob(pattern)) for pattern in OUTPUT_FILE_PATTERNS)


def _has_saved_results(run_directory: Path) -> bool:
    """Return whether there is a results table, a cell or a checkpoint. Locks and incomplete writes are hidden files."""
    return (run_directory / "results.csv").exists() or any((run_directory / CELL_DIRECTORY_NAME).glob("[!.]*"))


def _remove_run_files(run_directory: Path) -> None:
    shutil.rmtree(run_directory / CELL_DIRECTORY_NAME, ignore_errors=True)
    for file_name in ("config.yaml", "run.json"):
        (run_directory / file_name).unlink(missing_ok=True)


def get_cell_path(run_directory: Path, part_digest: str, cell_name: str) -> Path:
    """Return the cache path of a cell. `part_digest` covers the settings, versions and data of the cell's part."""
    return run_directory / CELL_DIRECTORY_NAME / f"{compute_digest(part_digest, cell_name)}.npz"


def load_cell(path: Path) -> CompletedCell | None:
    """Return the cell that `save_cell` wrote to `path`, or None if the file is missing or corrupt."""
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file))
        rows, notes, duration_seconds, array_names = json.loads(arrays.pop("record").tobytes())
    except Exception:  # on corrupt input, zipfile, zlib and NumPy's header parser raise many exception types
        return None
    if list(arrays) != array_names:  # no checksum covers the archive's index
        return None
    return CompletedCell(Outcome(rows, arrays, notes), duration_seconds)


def save_cell(path: Path, outcome: Outcome, duration_seconds: float) -> None:
    """Write the arrays of `outcome` to the .npz file `path`, with its other fields as JSON in the array `record`."""
    record = [outcome.rows, outcome.notes, duration_seconds, list(outcome.arrays)]
    record_json = json.dumps(record, default=lambda numpy_scalar: numpy_scalar.item())
    record_array = np.frombuffer(record_json.encode(), np.uint8)
    with write_atomically(path) as temporary_path:
        np.savez_compressed(temporary_path, record=record_array, **outcome.arrays)  # type: ignore[arg-type]
