"""Atomic writes, which leave either the complete output or none, and default output paths."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock, Timeout

PARTIAL_PREFIX = ".partial-"  # of the temporary directories that hold incomplete outputs
WRITER_LOCK_NAME = ".daug-writer.lock"


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or a directory, which replaces `path` if the block raises no exception.

    An OSError about the temporary path is re-raised with `path` as its filename.
    """
    temporary_directory = None
    try:
        temporary_directory = Path(tempfile.mkdtemp(prefix=PARTIAL_PREFIX, dir=path.parent))
        temporary_path = temporary_directory / path.name
        yield temporary_path
        if path.is_dir() and temporary_path.is_dir():
            # A rename cannot replace a non-empty directory, so move it into the directory that is deleted below.
            path.rename(temporary_directory / f"old {path.name}")
        temporary_path.replace(path)
    except OSError as error:
        if temporary_directory and error.filename and PARTIAL_PREFIX not in str(error.filename):
            raise  # the error concerns another file, such as an input
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if temporary_directory:
            shutil.rmtree(temporary_directory, ignore_errors=True)


@contextmanager
def write_output(path: Path) -> Iterator[Path]:
    """Yield a temporary path as `write_atomically` does, for a long write into a directory that the user owns.

    The temporary directories that killed writers left beside `path` are deleted first.
    """
    _remove_stale_temporary_directories(path.parent)
    with write_atomically(path) as temporary_path, FileLock(temporary_path.parent / WRITER_LOCK_NAME):
        yield temporary_path


def _remove_stale_temporary_directories(parent_directory: Path) -> None:
    for lock_path in parent_directory.glob(f"{PARTIAL_PREFIX}*/{WRITER_LOCK_NAME}"):
        # A running writer holds its lock, which raises Timeout here.
        with suppress(Timeout, OSError), FileLock(lock_path, blocking=False):
            shutil.rmtree(lock_path.parent, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, in UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def generate_output_path(name: str) -> str:
    """Return `outputs/NAME-TIMESTAMP-SUFFIX`. The random suffix separates commands that start in the same second."""
    timestamp = time.strftime("%Y%m%d-%H%M%S")
    return f"outputs/{name}-{timestamp}-{secrets.token_hex(2)}"
