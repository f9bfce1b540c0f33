"""CIFAR-10, from the publisher's binary archive, which unlike the Python one holds no pickles."""

import tarfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import FilePath

from daug_cli.core.errors import DaugError
from daug_cli.data.arrays import read_arrays
from daug_cli.data.dataset import Dataset, Samples, Source
from daug_cli.data.download import find_file, find_or_download_file

ARCHIVE_NAME = "cifar-10-binary.tar.gz"
SUBSET_NAME = "cifar10_subset.npz"
ARCHIVE_MD5 = "c32a1d4ab5d03f1284b67883e8d87530"
TRAIN_BATCH_NAMES = tuple(f"data_batch_{number}" for number in range(1, 6))
TEST_BATCH_NAME = "test_batch"
CLASSES = "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"
TRAIN_IMAGE_COUNT = 50_000
IMAGE_SIDE = 32
CHANNEL_COUNT = 3


def _parse_batches(batches: list[bytes]) -> Samples:
    """Return the images, (rows, 32, 32, 3), of `batches`. A record is a label byte and then three colour planes."""
    record_size = 1 + CHANNEL_COUNT * IMAGE_SIDE**2
    records = np.frombuffer(b"".join(batches), np.uint8).reshape(-1, record_size)
    labels = records[:, 0].astype(np.int64)
    planes = records[:, 1:].reshape(-1, CHANNEL_COUNT, IMAGE_SIDE, IMAGE_SIDE)
    images = np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
    return Samples(images, labels, "image", CLASSES, 1 / 255)


def _read_archive(path: Path) -> Dataset:
    batches = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if file := archive.extractfile(member):
                    batches[Path(member.name).stem] = file.read()
        train = _parse_batches([batches[name] for name in TRAIN_BATCH_NAMES])
        test = _parse_batches([batches[TEST_BATCH_NAME]])
    except (tarfile.TarError, zlib.error, EOFError, KeyError) as error:
        raise DaugError(f"{path} is damaged; delete it to download it again") from error
    return Dataset(train, test)


def _read_npz(path: Path) -> Dataset:
    data = read_arrays(path)
    has_expected_shape = data.train.x.shape[1:] == (IMAGE_SIDE, IMAGE_SIDE, CHANNEL_COUNT)
    if not has_expected_shape or data.train.classes != tuple("0123456789"):
        raise DaugError(f"{path} does not hold 32×32 colour images labelled 0 to 9; use dataset=file")
    train = replace(data.train, classes=CLASSES)
    test = replace(data.test, classes=CLASSES) if data.test else None
    return Dataset(train, test)


class Cifar10(Source):
    """CIFAR-10 from the archive at `url`, or a subset of it from the .npz file `path`."""

    kind = "image"
    url: str
    path: FilePath | None = None

    def load(self, data_dir: Path, seed: int) -> Dataset:
        """Return the training and test images, each (rows, 32, 32, 3)."""
        if self.path:
            data = _read_npz(self.path)
        else:
            remedy = f"put it in {data_dir}, or give an .npz of some of the images as dataset.path"
            archive_path = find_or_download_file(data_dir, ARCHIVE_NAME, [self.url], f"md5:{ARCHIVE_MD5}", remedy)
            data = _read_archive(archive_path)
        if len(data.train) < TRAIN_IMAGE_COUNT:
            return replace(data, caveat=f"{len(data.train):,}-image subset")
        return data

    def find_subset(self, data_dir: Path) -> Source | None:
        """Return the images in `SUBSET_NAME`, if `data_dir` has it."""
        path = find_file(data_dir, SUBSET_NAME)
        return self.model_copy(update={"path": path}) if path else None
