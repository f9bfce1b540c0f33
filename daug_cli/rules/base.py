"""The base class of the rules that a table's rows satisfy."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from daug_cli.data.schema import Schema


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(ABC):
    """A constraint on some columns of a cell matrix."""

    kind: str
    columns: tuple[int, ...]  # indices into the cell matrix
    description: str

    @abstractmethod
    def check_rows(self, cells: np.ndarray, anchor_cells: np.ndarray) -> np.ndarray:
        """Return a mask, (rows,), of the rows of `cells`, (rows, columns), that satisfy the rule.

        `anchor_cells`, (rows, columns), holds each row's anchor, which is a training row and satisfies the rule.
        """

    def format_name(self, schema: Schema) -> str:
        """Return the name by which a user disables this rule, such as `order:start,end`."""
        column_names = ",".join(schema.fields[column].name for column in self.columns)
        return f"{self.kind}:{column_names}"
