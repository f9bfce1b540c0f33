"""Speech Commands v0.02, as one second at 4 kHz."""

import tarfile
from dataclasses import replace
from pathlib import Path

from pydantic import DirectoryPath

from daug_cli.core import progress
from daug_cli.core.files import write_atomically
from daug_cli.data.dataset import Dataset, Source
from daug_cli.data.directories import open_directory
from daug_cli.data.download import download_file, find_file

DIRECTORY_NAME = "speech_commands_v0.02"
SUBSET_NAME = "speech_commands_subset"
ARCHIVE_SHA256 = "af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58"
TRAIN_CLIP_COUNT = 84_843
SAMPLE_RATE = 4000


class SpeechCommands(Source):
    """Speech Commands from the archive at `url`, or a subset of it from the directory `path`."""

    kind = "audio"
    url: str
    path: DirectoryPath | None = None

    def load(self, data_dir: Path, seed: int) -> Dataset:
        """Return the training and test clips, each (rows, 4000)."""
        path = self.path or find_file(data_dir, DIRECTORY_NAME) or self._download_directory(data_dir)
        data, _ = open_directory(path).load_samples(size=0, rate=SAMPLE_RATE, seconds=1)
        if len(data.train) < TRAIN_CLIP_COUNT:
            return replace(data, caveat=f"{len(data.train.classes)}-word, {len(data.train):,}-clip subset")
        return data

    def find_subset(self, data_dir: Path) -> Source | None:
        """Return the clips in `SUBSET_NAME`, if `data_dir` has it."""
        path = find_file(data_dir, SUBSET_NAME)
        return self.model_copy(update={"path": path}) if path else None

    def _download_directory(self, data_dir: Path) -> Path:
        """Download and extract the archive, delete it, and return the extracted directory."""
        remedy = (
            f"unpack it into {data_dir / DIRECTORY_NAME}, or give a directory with some of the clips as dataset.path"
        )
        archive_name = f"{DIRECTORY_NAME}.tar.gz"
        archive_path = download_file(data_dir, archive_name, [self.url], f"sha256:{ARCHIVE_SHA256}", remedy)
        directory = archive_path.with_name(DIRECTORY_NAME)
        with write_atomically(directory) as temporary_directory, tarfile.open(archive_path) as archive:
            archive.extractall(temporary_directory, progress.track_items(archive, "unpacking"), filter="data")
        archive_path.unlink()
        return directory
