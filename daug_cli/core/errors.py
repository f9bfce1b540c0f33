"""The user-facing exception type, and the conversion of any exception to a one-line message."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import sysconfig
lazy import traceback

REMEDY_BY_ERRNO: dict[int | None, str] = {
    errno.ENOSPC: "free some space and run the same command again",
    errno.EFBIG: "raise the limit on file size and run the same command again",
    errno.EACCES: "change its permissions or choose another path",
    errno.EROFS: "choose another path",
}


class DaugError(ValueError):
    """An error that the user can correct. Its message is one line that names the cause and the remedy."""


def build_already_augmented_error(path: object) -> DaugError:
    """Return the error for an input at `path` that is the output of `daug augment`."""
    return DaugError(f"{path} already holds synthetic rows, which would leak their parents; use the original")


def _format_plugin_location(error: BaseException) -> str:
    """Return where `error` last passed through a user's file, that is, one outside daug and the installed packages."""
    library_directories = [str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not any(map(path.is_relative_to, library_directories)):
            return f" in {path.name}, line {frame.lineno}, {frame.name}()"
    return ""


def format_error(error: BaseException) -> str:
    """Return `error` as one line, with a remedy if its type has one."""
    if isinstance(error, DaugError):
        message = str(error)
    elif isinstance(error, OSError) and error.strerror:
        path_prefix = f"{error.filename}: " if error.filename else ""
        remedy = REMEDY_BY_ERRNO.get(error.errno, "check the path")
        message = f"{path_prefix}{error.strerror}; {remedy}"
    elif isinstance(error, MemoryError):
        message = "out of memory; use fewer rows, features or copies"
    else:
        message = (
            f"{type(error).__name__}{_format_plugin_location(error)}: {error} (set DAUG_DEBUG=1 for the traceback)"
        )
    return " ".join(message.split())


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Convert an exception to a one-line message and exit status 1, or re-raise it if DAUG_DEBUG is set."""
    try:
        yield
    except Exception as error:
        if os.environ.get("DAUG_DEBUG"):
            raise
        sys.exit(f"daug: error: {format_error(error)}")
