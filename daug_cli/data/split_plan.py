"""The dependence among the rows of a data set, which determines how they are held out."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

type SplitKind = Literal["random", "group", "time"]


def renumber_groups(groups: np.ndarray) -> np.ndarray:
    """Return `groups`, (rows,), as consecutive indices from 0 in the same order."""
    return np.unique(groups, return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """Rows with equal `groups`, (rows,) numbered from 0, are held out together. Under `time` they increase with it."""

    groups: np.ndarray
    kind: SplitKind = "random"
    column: str | None = None  # or the regular expression over file names
    reason: str = ""
    near_duplicate_count: int = 0  # rows that share a group only because they resemble another row

    @property
    def group_count(self) -> int:
        """The number of distinct groups."""
        return int(self.groups.max()) + 1

    def take(self, rows: np.ndarray) -> SplitPlan:
        """Return the plan for the row indices `rows`."""
        return replace(self, groups=renumber_groups(self.groups[rows]))

    def cut_periods(self, fractions: np.ndarray) -> np.ndarray:
        """Return each row's period, (rows,), for cuts at the increasing `fractions`, (cuts,), of the rows.

        Rows of equal time stay in one period.
        """
        sizes = np.bincount(self.groups)
        midpoints = (sizes.cumsum() - sizes / 2) / len(self.groups)
        periods = np.searchsorted(fractions, midpoints)
        periods[0] = 0
        periods[-1] = len(fractions)
        return periods[self.groups]

    def format_description(self) -> str:
        """Return one line that names the split and the reason for it."""
        methods = {
            "random": "random",
            "group": f"grouped by {self.column!r}, in {self.group_count:,} groups",
            "time": f"forward in time by {self.column!r}",
        }
        description = f"Split: {methods[self.kind]} ({self.reason})"
        if self.near_duplicate_count:
            description += (
                f"; {self.near_duplicate_count:,} rows are held out together with their duplicates or near-duplicates"
            )
        return description
