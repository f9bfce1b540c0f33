"""The expected gain of the best candidate, and its interval.

The best candidate's own score is biased by its selection, so the selection is cross-validated: the best candidate and
the best baseline are selected on four fifths of the rows' losses, and compared on the other fifth. Many such splits
give an estimate and its standard error. Most real gains are near zero, so a noisy estimate is then shrunk towards zero.
"""

import math
from collections.abc import Sequence

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.models import GainPenalty
from daug_cli.advise.ranking import select_hyperparameters
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.evaluation.intervals import GainInterval, compute_half_width
from daug_cli.evaluation.objectives import MIN_BASELINE_RISK
from daug_cli.evaluation.scoring import Scoring, compute_row_weights
from daug_cli.evaluation.splits import FOLD_COUNT

REPEAT_COUNT = 20
FUTURE_PERIOD_COUNT = 2.5  # the length of the future that an interval is for; set on generated development series
MAX_GAIN = 100.0
# These were set on the development sets of `make advice-study`.
SHRINKAGE_FACTOR = 0.5  # in standard errors, the most by which an estimate is moved towards zero
MAX_STANDARD_ERROR = 50  # per cent
# Squared errors have heavy tails, which a small sample rarely shows. The large errors are mostly the baseline's.
UNOBSERVED_TAIL_DEVIATION = 40  # per cent, times the square root of the group count
UPPER_WIDTH_FACTOR = 2


def _cross_validate_selection(
    evaluations: Sequence[CandidateEvaluation], is_eligible: Sequence[bool], scoring: Scoring
) -> tuple[np.ndarray, np.ndarray]:
    """Return the losses of the baseline and of the best candidate, each (repeats, rows), selected without the row."""
    rngs = (create_numpy_rng("replay", repeat) for repeat in range(REPEAT_COUNT))
    folds = np.array([scoring.validator.assign_folds(rng) for rng in rngs])
    held_out_masks = (folds[:, None] == np.arange(FOLD_COUNT)[:, None]).reshape(-1, folds.shape[1])
    selection_weights = (~held_out_masks * scoring.row_weights).T.astype(np.float32)
    selection = select_hyperparameters(evaluations, selection_weights)
    eligible_indices = np.flatnonzero(is_eligible)
    best_indices = eligible_indices[selection.selection_scores[eligible_indices].argmax(0)]

    def gather_losses(evaluation_indices: np.ndarray) -> np.ndarray:
        losses = np.zeros(folds.shape)
        for split_index, (index, is_held_out) in enumerate(zip(evaluation_indices, held_out_masks, strict=True)):
            grid_index = selection.grid_indices[index, split_index]
            losses[split_index // FOLD_COUNT, is_held_out] = evaluations[index].losses[grid_index, is_held_out]
        return losses

    return gather_losses(selection.baseline_indices[best_indices]), gather_losses(best_indices)


def _estimate_gain(
    evaluations: Sequence[CandidateEvaluation], is_eligible: Sequence[bool], scoring: Scoring, is_scored: np.ndarray
) -> tuple[float, float]:
    """Return the cross-validated gain on the rows `is_scored` of selecting the best, and its standard error."""
    baseline_losses, best_losses = _cross_validate_selection(evaluations, is_eligible, scoring)
    objective = scoring.objective
    weights = compute_row_weights(scoring.samples, objective, is_scored)
    validator = scoring.validator
    baseline_risk = baseline_losses.mean(0) @ weights
    best_risk = best_losses.mean(0) @ weights

    def sum_by_group(losses: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(validator.groups, weights * repeat_losses) for repeat_losses in losses])

    baseline_sums = sum_by_group(baseline_losses)
    best_sums = sum_by_group(best_losses)
    if not objective.is_relative:
        group_weights = np.bincount(validator.groups, weights)
        influences = baseline_sums - best_sums - group_weights * (baseline_risk - best_risk)
    else:  # a jackknife, which detects that one row determines the ratio
        remaining_sums = baseline_sums.sum(1, keepdims=True) - baseline_sums
        expected_sums = baseline_sums * best_risk / max(baseline_risk, MIN_BASELINE_RISK)
        influences = (expected_sums - best_sums) / remaining_sums.clip(MIN_BASELINE_RISK)
    # Two fits that agree on every observed row may still differ, by about one row of each class.
    variance = np.square(influences).sum(1).mean() + scoring.compute_variance_floor(weights)
    if validator.is_forward:  # the gain in the future also varies, as it does among the periods
        period_count = validator.scored_group_count
        variance *= (1 + period_count / FUTURE_PERIOD_COUNT) * period_count / (period_count - 1)
    return objective.compute_gain(baseline_risk, best_risk), float(100 * np.sqrt(variance))


def _shrink_estimate(estimate: float, standard_error: float, scoring: Scoring, scored_fraction: float) -> GainInterval:
    z_score = estimate / standard_error
    standard_error = min(standard_error, MAX_STANDARD_ERROR)
    expected_gain = standard_error * (z_score - SHRINKAGE_FACTOR * math.tanh(z_score))
    if not scoring.objective.is_relative:  # by Tweedie's formula, the variance scales with the slope of the shrinkage
        variance = standard_error**2 * (1 - SHRINKAGE_FACTOR * (1 - math.tanh(z_score) ** 2))
        upper_width_factor = 1
    else:
        variance = standard_error**2 + UNOBSERVED_TAIL_DEVIATION**2 / (scored_fraction * scoring.plan.group_count)
        upper_width_factor = UPPER_WIDTH_FACTOR
    half_width = compute_half_width(variance, scored_fraction * scoring.validator.scored_group_count - 1)
    low = min(expected_gain, standard_error * z_score) - half_width  # shrinkage must not conceal a loss
    high = min(expected_gain + upper_width_factor * half_width, MAX_GAIN)
    return GainInterval(expected_gain, low, high)


def estimate_expected_gain(
    evaluations: Sequence[CandidateEvaluation],
    is_eligible: Sequence[bool],
    scoring: Scoring,
    penalty: GainPenalty,
    is_excluded_row: np.ndarray | None = None,
) -> GainInterval:
    """Return the gain that the best eligible one of `evaluations` is expected to have, with its 95% interval.

    The rows `is_excluded_row`, (rows,), take part in the selection but not in the estimate.
    """
    is_scored = scoring.is_scored if is_excluded_row is None else scoring.is_scored & ~is_excluded_row
    scored_fraction = is_scored.sum() / scoring.is_scored.sum()
    estimate, standard_error = _estimate_gain(evaluations, is_eligible, scoring, is_scored)
    penalty_factor = penalty.relative if scoring.objective.is_relative else penalty.absolute
    penalised = _shrink_estimate(estimate - standard_error * penalty_factor, standard_error, scoring, scored_fraction)
    unpenalised = _shrink_estimate(estimate, standard_error, scoring, scored_fraction)
    return GainInterval(penalised.mean, penalised.low, unpenalised.high)
