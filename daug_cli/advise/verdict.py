"""From the candidates' evaluations to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.gain_estimate import estimate_expected_gain
from daug_cli.advise.models import NO_PENALTY, GainPenalty
from daug_cli.advise.ranking import RankedCandidate, compute_gain_error, find_best_candidate, rank_candidates
from daug_cli.evaluation.intervals import GainInterval
from daug_cli.evaluation.scoring import Scoring

type Verdict = Literal["augment", "may help", "do not augment"]

CLEAR_DIFFERENCE_Z_SCORE = 1.96


@dataclass(frozen=True)
class Alternative:
    """Class weights or a moved threshold, when that does as well as any augmentation."""

    entry: RankedCandidate
    gain: GainInterval


@dataclass(frozen=True)
class Conclusion:
    """A verdict with its evidence. `gain` is that expected of `best` on new rows."""

    verdict: Verdict
    reason: str
    baseline: CandidateEvaluation
    baseline_risk: float
    best: RankedCandidate
    ranking: list[RankedCandidate]
    gain: GainInterval
    alternative: Alternative | None

    @property
    def recommends_augmentation(self) -> bool:
        """Whether `best` is worth trying."""
        return self.verdict != "do not augment"

    @property
    def compared_evaluations(self) -> list[CandidateEvaluation]:
        """The evaluations of the baseline, of `best`, and of `alternative` if there is one."""
        evaluations = [self.baseline, self.best.evaluation]
        if self.alternative:
            evaluations.append(self.alternative.entry.evaluation)
        return evaluations


def _is_as_good(alternative: Alternative, best: RankedCandidate, best_gain: GainInterval, scoring: Scoring) -> bool:
    """Return whether it gains as much as `best`, expected or in sample, or gains clearly and is not clearly worse."""
    gain = alternative.gain
    if gain.mean <= 0 or alternative.entry.gain <= 0:
        return False
    if gain.mean >= best_gain.mean or alternative.entry.gain >= best.gain:
        return True
    difference_error = compute_gain_error(best.evaluation, alternative.entry.evaluation, scoring)
    return gain.low > 0 and best.gain - alternative.entry.gain <= CLEAR_DIFFERENCE_Z_SCORE * difference_error


def _select_verdict(
    gain: GainInterval, ranking: Sequence[RankedCandidate], alternative: Alternative | None
) -> tuple[Verdict, str]:
    if alternative:
        is_threshold = alternative.entry.evaluation.candidate.method == "threshold"
        remedy = "moving the decision threshold" if is_threshold else "weighting the classes"
        return "do not augment", f"{remedy} does as well, and needs no new rows"
    if gain.mean <= 0 or find_best_candidate(ranking).gain <= 0:
        return "do not augment", "no candidate is expected to beat the baseline"
    top_candidate = next(entry.evaluation.candidate for entry in ranking if not entry.evaluation.candidate.is_rival)
    if top_candidate.is_control:
        return "do not augment", f"no candidate beats the control, {top_candidate.name}"
    if gain.low > 0:
        return "augment", "the gain is clear"
    return "may help", "the best estimate is positive, but these rows cannot settle it"


def compute_verdict(
    evaluations: Sequence[CandidateEvaluation],
    scoring: Scoring,
    penalty: GainPenalty = NO_PENALTY,
    is_screening_row: np.ndarray | None = None,
) -> Conclusion:
    """Return the advice that follows from `evaluations`, of which the first is a baseline.

    The rows `is_screening_row`, (rows,), have already dropped candidates, so they do not estimate the best one's gain.
    """
    ranking = rank_candidates(evaluations, scoring)
    best = find_best_candidate(ranking)
    is_recommendable = [evaluation.candidate.is_recommendable for evaluation in evaluations]
    gain = estimate_expected_gain(evaluations, is_recommendable, scoring, penalty, is_screening_row)
    alternative = None
    rivals = [entry for entry in ranking if entry.evaluation.candidate.is_rival]
    if rivals:
        is_rival = [evaluation.candidate.is_rival for evaluation in evaluations]
        rival = Alternative(rivals[0], estimate_expected_gain(evaluations, is_rival, scoring, penalty))
        alternative = rival if _is_as_good(rival, best, gain, scoring) else None
    verdict, reason = _select_verdict(gain, ranking, alternative)
    baseline = evaluations[0]
    return Conclusion(verdict, reason, baseline, baseline.compute_risk(scoring), best, ranking, gain, alternative)
