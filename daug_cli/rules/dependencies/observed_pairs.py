"""The rule that every dependency search produces: two keys combine only as they do in the training rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from daug_cli.rules.base import Rule
from daug_cli.rules.training_cells import TrainingCells

MISSING_KEY = -1e300  # replaces NaN, which is not equal to itself


@dataclass(frozen=True, eq=False)
class ColumnKey:
    """An elementwise function of one column's cells, such as the weekday of a date."""

    column: int
    transform: Callable[[np.ndarray], np.ndarray] = np.asarray

    def compute_values(self, cells: np.ndarray) -> np.ndarray:
        """Return the key, (rows,), of each row of `cells`, (rows, columns), with `MISSING_KEY` for NaN."""
        values = self.transform(cells[:, self.column])
        return np.where(np.isnan(values), MISSING_KEY, values)


def _encode_pairs(keys: tuple[ColumnKey, ColumnKey], cells: np.ndarray) -> np.ndarray:
    """Return one complex number for each row, (rows,), with the first key as its real part."""
    return keys[0].compute_values(cells) + 1j * keys[1].compute_values(cells)


@dataclass(frozen=True, eq=False, kw_only=True)
class ObservedPairs(Rule):
    """Two keys occur together only as they do in some training row."""

    keys: tuple[ColumnKey, ColumnKey]
    pairs: np.ndarray  # (pairs,), complex, with the first key as the real part

    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows of `cells`, (rows, columns), whose pair of keys was observed."""
        return np.isin(_encode_pairs(self.keys, cells), self.pairs)


def build_pair_rule(
    table: TrainingCells, kind: str, keys: tuple[ColumnKey, ColumnKey], description: str
) -> ObservedPairs:
    """Return the rule that allows the combinations of `keys` that occur in `table`."""
    return ObservedPairs(
        kind=kind,
        columns=(keys[0].column, keys[1].column),
        description=description,
        keys=keys,
        pairs=np.unique(_encode_pairs(keys, table.values)),
    )
