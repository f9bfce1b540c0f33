"""The whole search of `advise`, on samples in memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE, Candidate, list_candidates
from daug_cli.advise.models import AdviceModel
from daug_cli.advise.ranking import find_best_candidate, rank_candidates
from daug_cli.advise.search import DEFAULT_SEARCH_OPTIONS, Search, SearchOptions, group_families
from daug_cli.advise.verdict import Conclusion, compute_verdict
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import Scoring
from daug_cli.evaluation.splits import FOLD_COUNT

GRID_EXTENSIONS = (2, 4, 6)  # decades that are added at each end of a grid of λ, until it suffices
MAX_FLAT_RISK_RATIO = 0.995  # between the end of a grid and its neighbour; below it the risk is still decreasing
SURVIVOR_COUNTS = (4, 2)  # after each fold of screening
DUPLICATION = Candidate("duplicate")


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The advice, with the search that it came from."""

    search: Search
    evaluations: list[CandidateEvaluation]
    advice: Conclusion
    dropped_candidates: Sequence[Candidate] = ()  # by screening

    @property
    def fold_baseline(self) -> CandidateEvaluation | None:
        """The baseline's evaluation by folds, or None if the search used only leave-one-out."""
        baselines = (evaluation for evaluation in self.evaluations if evaluation.candidate == BASELINE)
        return next((evaluation for evaluation in baselines if not evaluation.is_leave_one_out), None)

    def compute_test_risks(self, test: Samples, evaluations: Sequence[CandidateEvaluation]) -> list[float]:
        """Return the risk on `test` of each of `evaluations`, at the grid point that was selected without it."""
        risks = self.search.compute_test_risks([evaluation.candidate for evaluation in evaluations], test)
        return [float(risks[evaluation.candidate][evaluation.grid_index]) for evaluation in evaluations]

    def compute_test_gain(self, test: Samples) -> float:
        """Return the best candidate's gain on `test`."""
        baseline_risk, best_risk = self.compute_test_risks(test, [self.advice.baseline, self.advice.best.evaluation])
        return self.search.scoring.objective.compute_gain(baseline_risk, best_risk)


def _should_extend_grid(evaluation: CandidateEvaluation, scoring: Scoring) -> bool:
    """Return whether the selected λ is at an end of its grid, with the risk still decreasing there."""
    if not evaluation.is_at_grid_boundary or "ridge" not in evaluation.hyperparameters:
        return False
    neighbour_index = 1 if evaluation.grid_index == 0 else -2
    end_risk, neighbour_risk = evaluation.losses[[evaluation.grid_index, neighbour_index]] @ scoring.row_weights
    return end_risk < MAX_FLAT_RISK_RATIO * neighbour_risk - 1e-9


def _allows_screening(search: Search) -> bool:
    """Return whether some folds can drop candidates while the others still estimate the gain.

    Repeated folds would hold the same rows out again, and a forward split has too few periods. A metric may be
    undefined on a fold that lacks a class.
    """
    scoring = search.scoring
    if len(search.folds) != FOLD_COUNT or scoring.validator.is_forward or search.model.learner.fits_jointly:
        return False
    strata = scoring.samples.strata
    return all(np.isin(strata[scoring.is_scored], strata[rows]).all() for _, rows in search.folds)


def _screen_candidates(search: Search, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the rivals, the best of `candidates` on the first folds, the best that rebalances, and its control."""
    survivors = [candidate for candidate in candidates if candidate.is_recommendable]
    deadline = (time.monotonic() + search.options.deadline) / 2  # the other half of the time is for the survivors
    for fold_count, survivor_count in enumerate(SURVIVOR_COUNTS, start=1):
        families = group_families([BASELINE, *survivors])
        evaluations = search.evaluate_in_folds(families, search.folds[:fold_count], retains_predictions=True)
        screened = search.collect_evaluations(evaluations, len(families), "screening", deadline)
        ranked = [entry.evaluation.candidate for entry in rank_candidates(screened, search.scoring)]
        balancing = [candidate for candidate in ranked if candidate.method == "balance"]
        survivors = list(dict.fromkeys([*ranked[:survivor_count], *balancing[:1]]))
    rivals = [candidate for candidate in candidates if candidate.is_rival]
    controls = [candidate for candidate in candidates if candidate.is_control and candidate.method == "balance"]
    return [*rivals, *survivors, *controls]


def _search_with_fast_learner(search: Search, candidates: Sequence[Candidate]) -> SearchResult:
    evaluations = search.evaluate_candidates(candidates)
    return SearchResult(search, evaluations, compute_verdict(evaluations, search.scoring, search.model.gain_penalty))


def _search_with_slow_learner(search: Search, candidates: Sequence[Candidate]) -> SearchResult:
    """Evaluate each family at one copy, after screening if possible, and more copies only of the best."""
    scoring = search.scoring
    first_stage = [candidate for candidate in candidates if candidate.copy_count <= 1]
    survivors = first_stage
    is_screening_row = None
    if _allows_screening(search):
        survivors = _screen_candidates(search, first_stage)
        screening_rows = np.concatenate([rows for _, rows in search.folds[: len(SURVIVOR_COUNTS)]])
        is_screening_row = np.isin(np.arange(len(scoring.samples)), screening_rows)
    evaluations = search.evaluate_candidates(survivors)

    def add_evaluations(families: Sequence[Candidate], copy_count: int) -> list[CandidateEvaluation]:
        remaining = [item for item in candidates if item.copy_count == copy_count and item.family in families]
        if search.options.is_past_deadline:
            search.is_truncated |= bool(remaining)
            return evaluations
        return search.evaluate_candidates(remaining, evaluations)

    def get_best_candidate() -> Candidate:
        return find_best_candidate(rank_candidates(evaluations, scoring)).evaluation.candidate

    max_copy_count = max(candidate.copy_count for candidate in candidates)
    if is_screening_row is None:
        evaluations = add_evaluations([get_best_candidate().family, DUPLICATION], max_copy_count)
    else:  # the control is needed only at the amount that may be recommended
        evaluations = add_evaluations([get_best_candidate().family], max_copy_count)
        evaluations = add_evaluations([DUPLICATION], get_best_candidate().copy_count)
    advice = compute_verdict(evaluations, scoring, search.model.gain_penalty, is_screening_row)
    return SearchResult(search, evaluations, advice, [item for item in first_stage if item not in survivors])


def run_search(search: Search) -> SearchResult:
    """Evaluate the candidates for the data and the model of `search`, and return the advice."""
    candidates = list_candidates(search.scoring, search.model, search.options.catalog)
    if search.model.learner.is_fast:
        return _search_with_fast_learner(search, candidates)
    return _search_with_slow_learner(search, candidates)


def _check_model(scoring: Scoring, model: AdviceModel) -> None:
    objective = scoring.objective
    if model.learner.requires_classes and not scoring.is_classification:
        raise DaugError("logistic regression needs classes; use --model ridge, or --task classification")
    if not objective.is_supported_by(model.learner.response):
        methods = "predict_proba" if objective.required_response == "probabilities" else "decision_function"
        raise DaugError(f"{objective.name} needs a model with {methods}; choose another metric, or calibrate the model")


def search_candidates(
    scoring: Scoring, model: AdviceModel, options: SearchOptions = DEFAULT_SEARCH_OPTIONS
) -> SearchResult:
    """Return the result of `run_search`, repeated with a longer grid of λ for as long as its end is selected."""
    _check_model(scoring, model)
    result = run_search(Search(scoring, model, options))
    for extra_decades in GRID_EXTENSIONS:
        selected = (result.advice.baseline, result.advice.best.evaluation)
        if options.is_past_deadline or not any(_should_extend_grid(evaluation, scoring) for evaluation in selected):
            break
        extended_result = run_search(Search(scoring, model, options, extra_decades))
        if not extended_result.search.is_truncated:
            result = extended_result
    return result
