"""`Learner`, a model that predicts at every point of its hyperparameter grid from one fit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from daug_cli.core.parallel import map_in_threads
from daug_cli.data.scaling import Scaler
from daug_cli.evaluation.objectives import Response

type Hyperparameters = Mapping[str, float]
type Container = Any  # scikit-learn's untyped X or y: an array, a list, a sparse matrix, a DataFrame or a Series


@dataclass(frozen=True, eq=False)
class OriginalRows:
    """The rows of a `Problem` as a user's estimator takes them."""

    x: Container  # (rows, columns)
    y: np.ndarray  # labels, (rows,), or targets in their own units, (rows[, outputs])
    test_x: Container
    labels: np.ndarray | None  # (classes,); None for regression
    target_scaler: Scaler | None  # from y to `Problem.targets`; None for classes


@dataclass(frozen=True, eq=False)
class Problem:
    """Weighted training rows, and the rows to predict."""

    x: np.ndarray  # (rows, features)
    targets: np.ndarray  # (rows, outputs): one-hot, or standardised real values
    weights: np.ndarray  # (rows,), with the sum 1
    test_x: np.ndarray  # (test rows, features)
    is_classification: bool
    original_row_count: int  # the first rows; the others are their copies
    seed: object
    original_rows: OriginalRows | None = None  # if the learner takes them

    @property
    def sample_weight(self) -> np.ndarray | None:
        """`weights` with the mean 1, (rows,), or None if they are all equal."""
        relative_weights = self.weights * len(self.weights)
        return None if np.allclose(relative_weights, 1) else relative_weights


@dataclass(frozen=True, eq=False)
class BlockProblem:
    """Rows with their copies, of which one group at a time is left out."""

    x: np.ndarray  # (rows, 1 + copies, features), the original first
    targets: np.ndarray  # (rows, 1 + copies, outputs)
    row_weights: np.ndarray  # (rows,), with the sum 1
    block_weights: np.ndarray  # (1 + copies,), with the sum 1
    groups: np.ndarray  # (rows,)
    is_classification: bool


class Learner(ABC):
    """A subclass implements `build_grid` and `predict_path`, and overrides the class attributes that differ."""

    requires_classes: ClassVar[bool] = False
    is_fast: ClassVar[bool] = True  # whether a search can afford every candidate
    fits_jointly: ClassVar[bool] = False  # whether `predict_paths` is much faster than one problem at a time
    has_leave_one_out: ClassVar[bool] = False  # whether it implements `predict_left_out`
    holds_gil: ClassVar[bool] = False  # whether its fits must run in processes to use several cores
    takes_original_rows: ClassVar[bool] = False  # whether it is a user's estimator
    takes_categories: bool = False  # whether a file's text columns must have the dtype `category`
    accepts_weights: bool = True
    response: Response = "probabilities"

    @abstractmethod
    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return the grid for rows like `x`, (rows, features), from the most regularised to the least.

        Each row will have `copy_count` copies. A grid of λ is extended at both ends by `extra_decades`.
        """

    @abstractmethod
    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return the predicted targets, (grid points, test rows, outputs)."""

    def predict_paths(self, problems: Sequence[Problem], grid: Sequence[Hyperparameters]) -> list[np.ndarray]:
        """Return the result of `predict_path` for each of `problems`."""
        predict_path = partial(self.predict_path, grid=grid)
        return list(map(predict_path, problems) if self.holds_gil else map_in_threads(predict_path, problems))

    def predict_left_out(self, problem: BlockProblem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return predictions, (grid points, rows, outputs), of each original by the fit without its group."""
        raise NotImplementedError


def list_geometric_counts(limit: int, ratio: float) -> list[int]:
    """Return the distinct rounded powers of `ratio` up to `limit`, in decreasing order."""
    max_power = int(np.log(max(limit, 1)) / np.log(ratio))
    return sorted({round(ratio**power) for power in range(max_power + 1)}, reverse=True)
