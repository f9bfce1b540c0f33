"""The PNL paper's three tables, from the UCI Machine Learning Repository."""

from io import BytesIO
from pathlib import Path
from typing import ClassVar
from zipfile import BadZipFile, ZipFile

import numpy as np
lazy import pandas as pd

from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Dataset, Samples, Source
from daug_cli.data.download import find_file, find_or_download_file


class UciTable(Source):
    """A classification table, concatenated from the CSV files of the zip archive at `url`."""

    kind = "table"
    directory_name: ClassVar[str]  # also the stem of the archive
    file_names: ClassVar[tuple[str, ...]]
    archive_sha256: ClassVar[str]
    expected_shape: ClassVar[tuple[int, int]]  # including the label column
    label_index: ClassVar[int] = -1
    separator: ClassVar[str] = ","
    has_header: ClassVar[bool] = True
    url: str

    def load(self, data_dir: Path, seed: int) -> Dataset:
        """Return the table, (rows, features), with no test split."""
        message = f"the files of {self.directory_name} in {data_dir} are damaged; delete them to download them again"
        try:
            table = pd.concat(self._parse_file(content) for content in self._read_files(data_dir))
        except (BadZipFile, pd.errors.ParserError, pd.errors.EmptyDataError, UnicodeError) as error:
            raise DaugError(message) from error
        if table.shape != self.expected_shape or table.isna().any(axis=None):
            raise DaugError(message)
        labels = table.pop(table.columns[self.label_index])
        classes, y = np.unique(labels, return_inverse=True)
        x = np.ascontiguousarray(table, np.float64)
        return Dataset(Samples(x, y, "table", tuple(map(str, classes))))

    def _read_files(self, data_dir: Path) -> list[bytes]:
        """Return the contents of `file_names`, from the archive unless all of them have been extracted."""
        paths = [find_file(data_dir, f"{self.directory_name}/{name}") for name in self.file_names]
        if all(paths):
            return [path.read_bytes() for path in paths if path]
        archive_name = f"{self.directory_name}.zip"
        remedy = f"put {' and '.join(self.file_names)} in {data_dir / self.directory_name}"
        path = find_or_download_file(data_dir, archive_name, [self.url], f"sha256:{self.archive_sha256}", remedy)
        with ZipFile(path) as archive:
            return [archive.read(name) for name in self.file_names]

    def _parse_file(self, content: bytes) -> pd.DataFrame:
        return pd.read_csv(BytesIO(content), sep=self.separator, header=0 if self.has_header else None)


class Sonar(UciTable):
    """Sonar returns from mines and rocks."""

    directory_name = "sonar"
    file_names = ("sonar.all-data",)
    archive_sha256 = "088b0b6813fb5ab84736bc2a1e3d6bb886e317520d2f2c04152e2ed65af7a18d"
    expected_shape = (208, 61)
    has_header = False


class Bankruptcy(UciTable):
    """Financial ratios of Taiwanese companies, labelled by bankruptcy."""

    directory_name = "taiwan_bankruptcy"
    file_names = ("data.csv",)
    archive_sha256 = "c346f5ad2618cb198e7ed8306cf2f31fe3bb2ec60acdbbe1736788d50f269aac"
    expected_shape = (6819, 96)
    label_index = 0


class WineQuality(UciTable):
    """Chemical measurements of red and white wines, labelled by quality score."""

    directory_name = "wine_quality"
    file_names = ("winequality-red.csv", "winequality-white.csv")
    archive_sha256 = "3ed56667f4b828242bd732d7d1dd7f2861e54432239d7fa63877014cbb0304d4"
    expected_shape = (6497, 12)
    separator = ";"
