"""Finding a data set's files, or downloading them with a checksum."""

import logging
import os
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from platformdirs import user_cache_path
lazy import pooch
lazy import requests

from daug_cli.core import progress
from daug_cli.data.dataset import DataUnavailableError

CONNECT_TIMEOUT_SECONDS = 3
READ_TIMEOUT_SECONDS = 20  # between bytes
RETRY_DELAY_SECONDS = 0.25, 1, 2
TRANSIENT_STATUS_CODES = 408, 425, 429, 500, 502, 503, 504
CHUNK_BYTE_COUNT = 1 << 16
WRITE_PERMISSION_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def get_cache_directory() -> Path:
    """Return the user's cache directory for daug, which may not exist yet."""
    return user_cache_path("daug")


def find_file(data_dir: Path, relative_path: str) -> Path | None:
    """Return `relative_path` in `data_dir`, or else in the cache directory, or None if it exists in neither."""
    for directory in (data_dir, get_cache_directory()):
        path = directory / relative_path
        if path.exists():
            return path
    return None


def download_file(data_dir: Path, relative_path: str, urls: Sequence[str], checksum: str, remedy: str) -> Path:
    """Download from the first of `urls` that succeeds, into `data_dir` or, if that is read-only, the cache directory.

    `checksum` has the form "algorithm:digest". If every URL fails, `remedy` ends the `DataUnavailable` message.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    directory = data_dir if _is_writable(data_dir / relative_path) else get_cache_directory()
    failures = []
    for url in urls:
        try:
            return _fetch_with_retries(url, checksum, directory / relative_path)
        except (OSError, ValueError) as error:
            failures.append(f"{url}: {_describe_failure(error)}")
    raise DataUnavailableError(
        f"{relative_path} is not in {data_dir} and its download failed ({'; '.join(failures)}); {remedy}"
    )


def find_or_download_file(data_dir: Path, relative_path: str, urls: Sequence[str], checksum: str, remedy: str) -> Path:
    """Return the result of `find_file`, without verifying `checksum`, or else that of `download_file`."""
    return find_file(data_dir, relative_path) or download_file(data_dir, relative_path, urls, checksum, remedy)


def _fetch_file(url: str, checksum: str, destination: Path) -> Path:
    timeout = CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS
    with closing(_ProgressAdapter(f"downloading {destination.name}")) as adapter:
        downloader = pooch.HTTPDownloader(progressbar=adapter, timeout=timeout, chunk_size=CHUNK_BYTE_COUNT)
        return Path(pooch.retrieve(url, checksum, destination.name, destination.parent, downloader=downloader))


def _fetch_with_retries(url: str, checksum: str, destination: Path) -> Path:
    """Retry only the failures that can be transient. pooch's own retries would also repeat a 404."""
    for delay in RETRY_DELAY_SECONDS:
        try:
            return _fetch_file(url, checksum, destination)
        except (requests.RequestException, ValueError) as error:  # a wrong checksum raises ValueError
            response = error.response if isinstance(error, requests.HTTPError) else None
            if response is not None and response.status_code not in TRANSIENT_STATUS_CODES:
                raise
            progress.log_message(f"  {url}: {_describe_failure(error)}; retrying")
            time.sleep(delay)
    return _fetch_file(url, checksum, destination)


def _describe_failure(error: Exception) -> str:
    match error:
        case requests.HTTPError(response=response) if response is not None:
            return f"HTTP {response.status_code} {response.reason}"
        case requests.Timeout():
            return "timed out"
        case requests.exceptions.ChunkedEncodingError():
            return "connection closed before the end of the file"
        case requests.ConnectionError():
            return "connection failed"
        case OSError():
            return error.strerror or str(error)
    return "wrong checksum"


def _is_writable(path: Path) -> bool:
    """Return whether the nearest existing parent of `path` is writable."""
    directory = next(parent for parent in path.absolute().parents if parent.exists())
    has_write_bit = bool(directory.stat().st_mode & WRITE_PERMISSION_BITS)  # `os.access` is always true for root
    return has_write_bit and os.access(directory, os.W_OK)


class _ProgressAdapter:
    """A progress task behind the part of tqdm's interface that pooch calls: `total`, `update`, `reset` and `close`."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._exit_stack = ExitStack()
        self._advance_task: Callable[[float], None] | None = None

    def _start_task(self, byte_count: int) -> None:
        """Start the task. `byte_count` is 0 if the response has no Content-Length."""
        self._advance_task = self._exit_stack.enter_context(progress.track_task(self._description, byte_count or None))

    total = property(fset=_start_task)

    def update(self, byte_count: int) -> None:
        if self._advance_task:
            self._advance_task(byte_count)

    def reset(self) -> None:
        """Ignore further updates: pooch resets at the end of a download, and then reports all bytes again."""
        self._advance_task = None

    def close(self) -> None:
        self._exit_stack.close()
