"""Error handling for the readers of image and audio files."""

from collections.abc import Callable
from pathlib import Path

from daug_cli.core.errors import DaugError


def read_media_file[Content](read: Callable[[Path], Content], path: Path) -> Content:
    """Return `read(path)`. If the file is damaged or holds NaN, raise a `DaugError` that names `path`."""
    try:
        return read(path)
    except DaugError, MemoryError:
        raise
    except Exception as error:  # the decoders' exceptions have no narrower base class
        raise DaugError(f"{path} cannot be read ({type(error).__name__}: {error}); replace or remove it") from error
