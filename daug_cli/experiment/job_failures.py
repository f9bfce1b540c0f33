"""The error messages of a sweep's failed jobs.

They are stored in files, because jobs may run in other processes and Hydra propagates only the first exception.
"""

from pathlib import Path

FAILURE_FILE_NAME = ".failure"


def save_job_failure(job_directory: Path, message: str) -> None:
    """Record that the job in `job_directory` failed with `message`."""
    (job_directory / FAILURE_FILE_NAME).write_text(message, encoding="utf-8")


def load_job_failures(sweep_directory: Path) -> list[str]:
    """Return the messages of the failed jobs, in order of job number."""
    return [path.read_text(encoding="utf-8") for path in _list_failure_paths(sweep_directory)]


def clear_job_failures(sweep_directory: Path) -> None:
    """Delete the failures that a previous attempt at the sweep recorded."""
    for path in _list_failure_paths(sweep_directory):
        path.unlink()


def _list_failure_paths(sweep_directory: Path) -> list[Path]:
    paths = sweep_directory.glob(f"*/{FAILURE_FILE_NAME}")
    # Sorting by length first orders numbers numerically, and accepts a non-numeric `hydra.sweep.subdir`.
    return sorted(paths, key=lambda path: (len(path.parent.name), path.parent.name))
