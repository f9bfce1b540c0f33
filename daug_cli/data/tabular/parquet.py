"""Reading and writing Parquet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from pyarrow import parquet

from daug_cli.core.errors import DaugError
from daug_cli.core.memory import require_memory
from daug_cli.data.tabular.frame import Frame
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.tabular.parsing import STRING_DTYPE
from daug_cli.data.tabular.sheet import ADDED_COLUMNS, NewCells

MEMORY_BYTES_PER_CELL = 100


def _convert_to_text(column: pa.ChunkedArray) -> pd.Series:
    return pd.Series(column.cast(pa.string()).fill_null(""), dtype=STRING_DTYPE).str.strip()


def _convert_computed_cells(cells: NewCells, column_type: pa.DataType) -> pa.Array:
    """Return the computed cells as an array of `column_type`."""
    values = cells.computed_values
    text = cells.computed_text
    if values is None or not text:
        return pa.nulls(len(text), column_type)
    if np.issubdtype(values.dtype, np.datetime64):
        dates = values if pa.types.is_temporal(column_type) else text
        return pa.array(dates).cast(column_type, safe=False)
    if pa.types.is_integer(column_type) or pa.types.is_duration(column_type):
        return pa.array(list(map(round, values.tolist())), column_type)
    return pa.array(text).cast(column_type, safe=False)


def _extend_column(column: pa.ChunkedArray, cells: NewCells) -> pa.ChunkedArray:
    """Return `column` followed by the new cells."""
    real_and_computed = pa.chunked_array([*column.chunks, _convert_computed_cells(cells, column.type)])
    indices = cells.source_rows.copy()
    indices[indices < 0] = np.arange(len(column), len(real_and_computed))
    return pa.chunked_array([*column.chunks, *real_and_computed.take(indices).chunks], column.type)


class ParquetSheet:
    """A Parquet table, whose columns keep their types in the output."""

    separator = ","

    def __init__(self, path: Path, options: ReadOptions) -> None:
        try:
            with parquet.ParquetFile(path) as file:
                cell_count = file.metadata.num_rows * file.metadata.num_columns
                require_memory(MEMORY_BYTES_PER_CELL * cell_count, f"reading {path}", "use fewer rows or columns")
                self._table = file.read()
            columns = list(map(_convert_to_text, self._table.columns))
        except pa.ArrowException as error:
            raise DaugError(f"{path} is not a Parquet table of scalar columns ({error}); save it again") from error
        if self._table.num_rows == 0:
            raise DaugError(f"{path} has no rows of data; check that it is the right file")
        record_indices = np.arange(self._table.num_rows)
        self.frame = Frame(
            names=self._table.column_names,
            columns=columns,
            record_indices=record_indices,
            line_numbers=record_indices + 1,
            field_indices=range(len(columns)),
            field_count=len(columns),
            header_index=0,  # the schema names the columns
        )

    def write_rows(self, path: Path, new_columns: Sequence[NewCells], parents: Sequence[str]) -> None:
        """Write the real and the new rows with the input's column types and metadata."""
        table = self._table
        columns = list(map(_extend_column, table.columns, new_columns, strict=True))
        synthetic_column = [0] * table.num_rows + [1] * len(parents)
        parents_column = pa.array([None] * table.num_rows + list(parents), pa.string())
        output_table = pa.table(
            [*columns, synthetic_column, parents_column],
            names=[*table.column_names, *ADDED_COLUMNS],
            metadata=table.schema.metadata,
        )
        parquet.write_table(output_table, path)
