"""Features on disk, by the encoder and the content of each sample, which reflects any operation applied to it."""

import hashlib
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from daug_cli.core.version import __version__

MAX_BYTE_COUNT = 500_000_000  # for each encoder and scale; beyond it the oldest features are deleted
LOCK_TIMEOUT_SECONDS = 30


def get_cache_directory() -> Path:
    """Return `DAUG_CACHE`, or else the directory of features in the user's cache."""
    return Path(os.environ.get("DAUG_CACHE") or user_cache_path("daug") / "features")


class FeatureCache:
    """One SQLite file, which threads and processes may share. If it is unusable, features are computed every time."""

    def __init__(self, *key_parts: object) -> None:
        digest = hashlib.sha256(repr((__version__, *key_parts)).encode()).hexdigest()
        self._path = get_cache_directory() / f"{digest[:32]}.sqlite"

    def _connect(self) -> closing[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return closing(sqlite3.connect(self._path, timeout=LOCK_TIMEOUT_SECONDS))

    def _read_rows(self, keys: list[bytes]) -> dict[bytes, bytes]:
        with suppress(sqlite3.Error, OSError), self._connect() as connection:
            query = f"SELECT key, value FROM features WHERE key IN ({','.join('?' * len(keys))})"
            return dict(connection.execute(query, keys))
        return {}

    def _write_rows(self, rows: dict[bytes, bytes]) -> None:
        max_row_count = MAX_BYTE_COUNT // len(next(iter(rows.values())))
        with suppress(sqlite3.Error, OSError), self._connect() as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")
            connection.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows.items())
            connection.execute("DELETE FROM features WHERE rowid <= last_insert_rowid() - ?", [max_row_count])

    def get_features(self, batch: np.ndarray, compute_features: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return the float32 features, (rows, p), of `batch`, calling `compute_features` on the rows not yet cached."""
        shape = repr(batch.shape[1:]).encode()
        keys = [hashlib.sha256(shape + sample.tobytes()).digest() for sample in batch]
        rows = self._read_rows(keys)
        missing_indices = [index for index, key in enumerate(keys) if key not in rows]
        if missing_indices:
            features = compute_features(batch[missing_indices]).astype(np.float32)
            new_rows = {keys[index]: row.tobytes() for index, row in zip(missing_indices, features, strict=True)}
            self._write_rows(new_rows)
            rows |= new_rows
        return np.array([np.frombuffer(rows[key], np.float32) for key in keys])
