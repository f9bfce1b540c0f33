"""Selecting the reader of a table file by its suffix."""

from collections.abc import Callable
from pathlib import Path

from daug_cli.core.errors import DaugError
from daug_cli.core.memory import require_memory
from daug_cli.data.tabular.excel import ExcelSheet
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.parquet import ParquetSheet
from daug_cli.data.tabular.sheet import Sheet
from daug_cli.data.tabular.text import TextSheet

type SheetReader = Callable[[Path, ReadOptions], Sheet]

# A file with any other supported suffix is delimited text.
READERS_BY_SUFFIX: dict[str, SheetReader] = {
    ".xlsx": ExcelSheet,
    ".xlsm": ExcelSheet,
    ".parquet": ParquetSheet,
    ".pq": ParquetSheet,
}
UNSUPPORTED_SUFFIXES = {
    *(".arff", ".json", ".jsonl", ".xml", ".html"),
    *(".xls", ".xlsb", ".ods"),
    *(".sav", ".dta", ".sas7bdat", ".rds", ".rdata", ".mat"),
    *(".h5", ".hdf5", ".feather", ".pkl", ".pickle", ".db", ".sqlite"),
    *(".zip", ".gz", ".bz2", ".xz"),
}
MEMORY_BYTES_PER_FILE_BYTE = 25
MEMORY_BYTES_PER_WORKBOOK_BYTE = 100


def read_sheet(path: Path, options: ReadOptions) -> Sheet:
    """Read the table at `path`, unless its format is unsupported or it cannot fit in memory."""
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED_SUFFIXES:
        raise DaugError(
            f"{path} is in the {suffix[1:].upper()} format, which daug does not read; "
            "convert it to CSV, xlsx or Parquet"
        )
    reader = READERS_BY_SUFFIX.get(suffix, TextSheet)
    memory_factor = MEMORY_BYTES_PER_WORKBOOK_BYTE if reader is ExcelSheet else MEMORY_BYTES_PER_FILE_BYTE
    require_memory(memory_factor * path.stat().st_size, f"reading {path}", "use fewer rows")
    return reader(path, options)
