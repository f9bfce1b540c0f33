"""A corrupt cell file is rejected, so that the cell is computed again."""

from pathlib import Path

import numpy as np

from daug_cli.experiment import store
from daug_cli.study import Outcome


def test_corrupt_byte_never_changes_a_loaded_outcome():
    path = Path("cell.npz")
    store.save_cell(path, Outcome([{"risk": 0.25}], {"a": np.arange(9.0), "b": np.ones(2)}, ["note"]), 1.5)
    assert store.load_cell(path) is not None
    content = path.read_bytes()
    for index in range(len(content)):
        corrupt_content = bytearray(content)
        corrupt_content[index] ^= 0x55
        path.write_bytes(corrupt_content)
        cell = store.load_cell(path)
        if cell is not None:
            assert cell.outcome.rows == [{"risk": 0.25}]
            assert [array.tolist() for array in cell.outcome.arrays.values()] == [list(range(9)), [1, 1]]
