"""What is kept of one candidate's cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.advise.candidates import Candidate
from daug_cli.evaluation.learners.base import Hyperparameters
from daug_cli.evaluation.predictions import OutOfFoldPredictions
from daug_cli.evaluation.scoring import Scoring


@dataclass(frozen=True, eq=False)
class CandidateEvaluation:
    """The predictions at the selected grid point, and each row's losses at every grid point.

    The other grid points' predictions are not kept, since their size grows with the number of classes.
    """

    candidate: Candidate
    is_leave_one_out: bool  # otherwise by folds
    grid: Sequence[Hyperparameters]
    grid_index: int  # the selected point
    predictions: OutOfFoldPredictions
    losses: np.ndarray  # the rows' terms of the reported metric, (grid points, rows)
    selection_losses: np.ndarray  # `losses` plus those of the smooth metric, if there is one

    @staticmethod
    def from_predictions(
        candidate: Candidate,
        is_leave_one_out: bool,
        grid: Sequence[Hyperparameters],
        predictions: OutOfFoldPredictions,
        scoring: Scoring,
    ) -> CandidateEvaluation:
        """Score `predictions`, which cover the whole `grid`, and select a grid point."""
        objective = scoring.objective
        losses = scoring.compute_row_terms(predictions, objective.metric)
        selection_losses = losses
        if objective.smooth_metric:
            selection_losses = losses + scoring.compute_row_terms(predictions, objective.smooth_metric)
        grid_index = int((selection_losses @ scoring.row_weights).argmin())
        selected_predictions = predictions.take_grid_point(grid_index)
        return CandidateEvaluation(
            candidate, is_leave_one_out, grid, grid_index, selected_predictions, losses, selection_losses
        )

    @property
    def hyperparameters(self) -> Hyperparameters:
        """The selected grid point."""
        return self.grid[self.grid_index]

    @property
    def is_at_grid_boundary(self) -> bool:
        """Whether the selected point is the first or the last."""
        return self.grid_index in (0, len(self.grid) - 1)

    def compute_risk(self, scoring: Scoring) -> float:
        """Return the reported metric of `predictions`."""
        return float(self.losses[self.grid_index] @ scoring.row_weights)
