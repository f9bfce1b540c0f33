"""Reading a test file, whose columns may be in any order, with the column types of the training file."""

from collections.abc import Iterable, Mapping

import numpy as np

from daug_cli.core.errors import DaugError
from daug_cli.data.tabular.columns import CategoryColumn, Column
from daug_cli.data.tabular.frame import Frame
from daug_cli.data.tabular.inference import ColumnTypeInferrer
from daug_cli.data.tabular.target_column import strip_zero_decimals


def match_column_indices(train_frame: Frame, test_frame: Frame, train_indices: Iterable[int]) -> dict[int, int]:
    """Return the test column for each of `train_indices`: by name if both files have a header, and else by index."""
    if train_frame.has_header and test_frame.has_header and test_frame.names != train_frame.names:
        return {index: test_frame.find_column(train_frame.names[index]) for index in train_indices}
    if len(test_frame.names) != len(train_frame.names):
        raise DaugError(
            f"there are {len(test_frame.names)} columns, not {len(train_frame.names)}; give the same columns"
        )
    return {index: index for index in train_indices}


def encode_test_inputs(
    inferrer: ColumnTypeInferrer, train_inputs: Mapping[int, Column], test_indices: Mapping[int, int]
) -> tuple[np.ndarray, list[str]]:
    """Return the model inputs, (labelled rows, inputs), and a note for each column with missing or unseen values.

    `train_inputs` and `test_indices` are both keyed by column index in the training file.
    """
    blocks = []
    missing_counts = {}
    for train_index, column in train_inputs.items():
        block = inferrer.encode_column(test_indices[train_index], column)
        blocks.append(block)
        missing_counts[column.name] = np.isnan(block[:, 0]).sum()
    notes = [
        f"missing or unseen values in {name}, read as missing: {count:,}"
        for name, count in missing_counts.items()
        if count
    ]
    return np.hstack(blocks), notes


def read_test_targets(inferrer: ColumnTypeInferrer, test_index: int, train_target: Column) -> np.ndarray:
    """Return the targets, (labelled rows,), of column `test_index`, with known classes spelt as in `train_target`."""
    if not isinstance(train_target, CategoryColumn):
        return inferrer.encode_column(test_index, train_target)[:, 0]
    cells = inferrer.get_labelled_cells(test_index)
    codes = train_target.match_cells(cells)
    codes = np.where(codes >= 0, codes, train_target.match_cells(strip_zero_decimals(cells)))
    return np.where(codes >= 0, train_target.levels[codes], cells).astype(str)
