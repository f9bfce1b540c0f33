"""The order of evaluated candidates, under any weighting of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE
from daug_cli.evaluation.scoring import Scoring

# The weight of the mean over a family's amounts, which is less noisy; set on the study's development sets.
FAMILY_WEIGHT = 0.7


@dataclass(frozen=True, eq=False)
class Selection:
    """The result of tuning every evaluation. A trailing axis, if there is one, is for the sets of row weights."""

    grid_indices: np.ndarray  # (evaluations, ...): the best grid point
    selection_scores: np.ndarray  # (evaluations, ...): the decrease of the selection loss from the baseline's
    baseline_indices: np.ndarray  # (evaluations,): the baseline that was validated in the same way


def select_hyperparameters(evaluations: Sequence[CandidateEvaluation], row_weights: np.ndarray) -> Selection:
    """Tune and score each of `evaluations` under `row_weights`, (rows,) or (rows, sets of weights)."""
    risks = [evaluation.selection_losses @ row_weights for evaluation in evaluations]
    min_risks = np.array([grid_risks.min(0) for grid_risks in risks])
    baseline_by_method = {
        evaluation.is_leave_one_out: index
        for index, evaluation in enumerate(evaluations)
        if evaluation.candidate == BASELINE
    }
    baseline_indices = np.array([baseline_by_method[evaluation.is_leave_one_out] for evaluation in evaluations])
    improvements = min_risks[baseline_indices] - min_risks
    families = [evaluation.candidate.family for evaluation in evaluations]
    is_same_family = np.array([[first == second for first in families] for second in families])
    family_averaging = is_same_family / is_same_family.sum(1, keepdims=True)
    selection_scores = (1 - FAMILY_WEIGHT) * improvements + FAMILY_WEIGHT * family_averaging @ improvements
    return Selection(np.array([grid_risks.argmin(0) for grid_risks in risks]), selection_scores, baseline_indices)


@dataclass(frozen=True)
class RankedCandidate:
    """An evaluation with its in-sample gain, which is biased by the selection of its hyperparameters."""

    evaluation: CandidateEvaluation
    baseline: CandidateEvaluation  # that was validated in the same way
    gain: float
    gain_error: float  # the standard error, as if nothing had been selected
    selection_score: float


def compute_gain_error(evaluation: CandidateEvaluation, reference: CandidateEvaluation, scoring: Scoring) -> float:
    """Return the standard error of the gain of `evaluation` over `reference`, from their paired row terms."""
    reference_risk = reference.compute_risk(scoring)
    differences = reference.losses[reference.grid_index] - evaluation.losses[evaluation.grid_index]
    deviations = scoring.row_weights * (differences - differences @ scoring.row_weights)
    risk_error = float(np.linalg.norm(np.bincount(scoring.validator.groups, deviations)))
    return scoring.objective.compute_gain(reference_risk, reference_risk - risk_error)


def rank_candidates(evaluations: Sequence[CandidateEvaluation], scoring: Scoring) -> list[RankedCandidate]:
    """Return all of `evaluations` except the baselines, by decreasing selection score."""
    selection = select_hyperparameters(evaluations, scoring.row_weights)
    ranking = []
    for index, evaluation in enumerate(evaluations):
        if evaluation.candidate != BASELINE:
            baseline = evaluations[selection.baseline_indices[index]]
            gain = scoring.objective.compute_gain(baseline.compute_risk(scoring), evaluation.compute_risk(scoring))
            gain_error = compute_gain_error(evaluation, baseline, scoring)
            ranking.append(RankedCandidate(evaluation, baseline, gain, gain_error, selection.selection_scores[index]))
    return sorted(ranking, key=lambda entry: -entry.selection_score)


def find_best_candidate(ranking: Sequence[RankedCandidate]) -> RankedCandidate:
    """Return the first of `ranking` that is not a control."""
    return next(entry for entry in ranking if not entry.evaluation.candidate.is_control)
