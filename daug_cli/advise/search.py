"""Cross-validation of candidates: out-of-fold predictions at every point of the learner's grid."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain, groupby, product

import numpy as np
lazy from joblib import Parallel, delayed

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE, Candidate
from daug_cli.advise.estimator_data import EstimatorData
from daug_cli.advise.fold import AugmentedRows, Fold, FoldSettings
from daug_cli.advise.models import AdviceModel
from daug_cli.advise.thresholds import add_thresholds, apply_thresholds
from daug_cli.core.parallel import get_thread_count, limit_library_threads, map_in_threads
from daug_cli.core.progress import track_task
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.learners.base import Hyperparameters, Learner, Problem
from daug_cli.evaluation.predictions import OutOfFoldPredictions
from daug_cli.evaluation.scoring import Scoring
from daug_cli.rules.inference import DEFAULT_RULE_OPTIONS, RuleOptions
from daug_cli.scheme_catalog import BUILT_IN_SCHEMES, SchemeCatalog

type Family = Sequence[Candidate]  # one scheme and strength at several amounts, which share their copies
type Folds = Sequence[tuple[Fold, np.ndarray]]  # each with the indices of its held-out rows
type Job = tuple[Family, Sequence[Fold]]
type Fits = list[tuple[list[Problem], list[Hyperparameters]]]  # of each candidate of a job: its folds and its grid
type JobResult = list[list[np.ndarray]]  # each candidate's predictions in each fold

MAX_LEAVE_ONE_OUT_GROUP_SIZE = 40  # leaving a group out solves a linear system of its size
MAX_SERIAL_VALUE_COUNT = 3000  # up to this size a fast learner's threads would only contend for the GIL
MIN_PROCESS_FIT_SECONDS = 0.03  # faster fits would not repay the start of worker processes


@dataclass(frozen=True, eq=False)
class SearchOptions:
    """The settings of a search besides its data and its model."""

    rule_options: RuleOptions = DEFAULT_RULE_OPTIONS
    seed: int = 0
    catalog: SchemeCatalog = BUILT_IN_SCHEMES
    estimator_data: EstimatorData | None = None  # for a user's estimator on a table
    deadline: float = math.inf  # on the clock `time.monotonic`

    @property
    def is_past_deadline(self) -> bool:
        """Whether the time limit is reached."""
        return time.monotonic() > self.deadline


DEFAULT_SEARCH_OPTIONS = SearchOptions()


def _run_fits(learner: Learner, fits: Fits) -> JobResult:
    return [learner.predict_paths(problems, grid) for problems, grid in fits]


def group_families(candidates: Iterable[Candidate]) -> list[Family]:
    """Return the runs of `candidates` that have the same family."""
    return [list(family) for _, family in groupby(candidates, lambda candidate: candidate.family)]


class Search:
    """The evaluation of candidates on one data set with one model. Folds and grids are built once and shared."""

    def __init__(
        self,
        scoring: Scoring,
        model: AdviceModel,
        options: SearchOptions = DEFAULT_SEARCH_OPTIONS,
        extra_decades: int = 0,
    ) -> None:
        self.scoring = scoring
        self.model = model
        self.options = options
        self.is_truncated = False  # whether the deadline has left some candidate unevaluated
        self._learner = model.learner
        self._extra_decades = extra_decades
        self._all_rows = np.arange(len(scoring.samples))
        self._fold_settings = FoldSettings(scoring, model, options.rule_options, options.seed, options.estimator_data)
        self._grids: dict[int, list[Hyperparameters]] = {}
        self._retained_predictions: dict[tuple[Candidate, Fold], np.ndarray] = {}

    @cached_property
    def full_fold(self) -> Fold:
        """The fold that trains on all the samples."""
        return Fold(self._fold_settings, self._all_rows, None, self.options.seed)

    @cached_property
    def folds(self) -> Folds:
        """The cross-validation folds."""
        return self.build_folds()

    def build_folds(self, train_fraction: float = 1.0) -> Folds:
        """Return the cross-validation folds, each with `train_fraction` of its training rows."""
        seed = self.options.seed
        splits = self.scoring.validator.iterate_splits(seed, train_fraction)
        return [
            (Fold(self._fold_settings, split.train, split.test, (seed, index)), split.test)
            for index, split in enumerate(splits)
        ]

    def get_grid(self, copy_count: int) -> list[Hyperparameters]:
        """Return the learner's grid for candidates with `copy_count` copies."""
        if copy_count not in self._grids:
            self._grids[copy_count] = self._learner.build_grid(self.full_fold.x, copy_count, self._extra_decades)
        return self._grids[copy_count]

    def draw_rows(self, fold: Fold, family: Family) -> AugmentedRows:
        """Return the rows of `fold` with enough new ones for every candidate of `family`."""
        largest = max(family, key=lambda candidate: candidate.copy_count)
        return fold.draw_rows(self.options.catalog.get_augmenter(largest.scheme_name, largest.assignments), largest)

    def allows_leave_one_out(self, candidate: Candidate) -> bool:
        """Return whether exact leave-one-out is possible and cannot leak.

        It draws every copy once, so no copy may depend on the target of another row. A plugin is not assumed to
        guarantee that.
        """
        validator = self.scoring.validator
        catalog = self.options.catalog
        augmenter = catalog.get_augmenter(candidate.scheme_name, candidate.assignments)
        if not self._learner.has_leave_one_out or validator.is_forward or candidate.method != "copies":
            return False
        if augmenter.capabilities.combines_samples or candidate.name in catalog.plugin_names:
            return False
        rules = self.full_fold.context.rules
        if rules is not None and rules.constrains_targets:
            return False
        return bool(np.bincount(validator.groups).max() <= MAX_LEAVE_ONE_OUT_GROUP_SIZE)

    def _evaluate_family_left_out(self, family: Family) -> list[CandidateEvaluation]:
        rows = self.draw_rows(self.full_fold, family)
        evaluations = []
        for candidate in family:
            grid = self.get_grid(candidate.copy_count)
            values = self._learner.predict_left_out(self.full_fold.build_block_problem(candidate, rows), grid)
            predictions = OutOfFoldPredictions([self._all_rows], [values])
            evaluations.append(CandidateEvaluation.from_predictions(candidate, True, grid, predictions, self.scoring))
        return evaluations

    def _evaluate_left_out(self, families: Sequence[Family]) -> Iterator[CandidateEvaluation]:
        return chain.from_iterable(map_in_threads(self._evaluate_family_left_out, families))

    def _prepare_fits(self, job: Job) -> Fits:
        family, folds = job
        fold_rows = list(map_in_threads(lambda fold: self.draw_rows(fold, family), folds))
        fits = []
        for candidate in family:
            problems = [fold.build_problem(candidate, rows) for fold, rows in zip(folds, fold_rows, strict=True)]
            fits.append((problems, self.get_grid(candidate.copy_count)))
        return fits

    def _run_job(self, job: Job) -> JobResult:
        return _run_fits(self._learner, self._prepare_fits(job))

    @cached_property
    def _process_count(self) -> int:
        """The number of worker processes for a learner that holds the GIL, from the duration of one baseline fit."""
        fold = self.folds[0][0]
        fits = self._prepare_fits(([BASELINE], [fold]))
        start_time = time.monotonic()
        self._retained_predictions[BASELINE, fold] = _run_fits(self._learner, fits)[0][0]
        return get_thread_count() if time.monotonic() - start_time > MIN_PROCESS_FIT_SECONDS else 1

    def _run_jobs(self, jobs: Sequence[Job]) -> Iterator[JobResult]:
        """Yield the result of each of `jobs`, in order. One queue for all of them keeps every core busy."""
        if not self._learner.holds_gil:
            return map(self._run_job, jobs) if self._learner.fits_jointly else map_in_threads(self._run_job, jobs)
        if self._process_count == 1:
            return map(self._run_job, jobs)
        tasks = (delayed(_run_fits)(self._learner, self._prepare_fits(job)) for job in jobs)
        return Parallel(self._process_count, return_as="generator", batch_size=1, max_nbytes=None)(tasks)

    def _expand_path(
        self, candidate: Candidate, paths: list[np.ndarray]
    ) -> tuple[list[Hyperparameters], list[np.ndarray]]:
        """Return the grid of `candidate` and its `paths`, each (grid points, rows, outputs), with any thresholds."""
        grid = self.get_grid(candidate.copy_count)
        if candidate.method != "threshold":
            return grid, paths
        return add_thresholds(grid), [apply_thresholds(path, self.scoring.positive_class) for path in paths]

    def evaluate_in_folds(
        self, families: Sequence[Family], folds: Folds, retains_predictions: bool = False
    ) -> Iterator[CandidateEvaluation]:
        """Yield the evaluation of each candidate of `families` by `folds`.

        With `retains_predictions`, a later evaluation by more folds does not repeat these fits.
        """
        all_folds = [fold for fold, _ in folds]
        fold_batches = [all_folds] if self._learner.fits_jointly else [[fold] for fold in all_folds]
        jobs: list[Job] = list(product(families, fold_batches))
        is_retained = [all(key in self._retained_predictions for key in product(*job)) for job in jobs]
        new_results = self._run_jobs([job for job, retained in zip(jobs, is_retained, strict=True) if not retained])
        results = (
            self._get_retained_result(job) if retained else next(new_results)
            for job, retained in zip(jobs, is_retained, strict=True)
        )
        for family, family_results in zip(families, batched(results, len(fold_batches), strict=True), strict=True):
            for index, candidate in enumerate(family):
                paths = [path for result in family_results for path in result[index]]
                if retains_predictions:
                    self._retained_predictions |= zip(product([candidate], all_folds), paths, strict=True)
                grid, paths = self._expand_path(candidate, paths)
                predictions = OutOfFoldPredictions([rows for _, rows in folds], paths)
                yield CandidateEvaluation.from_predictions(candidate, False, grid, predictions, self.scoring)
        next(new_results, None)  # finishes the generator, which releases its workers

    def _get_retained_result(self, job: Job) -> JobResult:
        family, folds = job
        return [[self._retained_predictions[candidate, fold] for fold in folds] for candidate in family]

    def _list_pending_families(
        self, candidates: Sequence[Candidate], completed: Sequence[CandidateEvaluation], is_leave_one_out: bool
    ) -> list[Family]:
        """Return the families to evaluate by one method, after its baseline unless that is in `completed`."""
        families = group_families(
            candidate for candidate in candidates if self.allows_leave_one_out(candidate) == is_leave_one_out
        )
        has_baseline = any(
            evaluation.candidate == BASELINE and evaluation.is_leave_one_out == is_leave_one_out
            for evaluation in completed
        )
        return [[BASELINE], *families] if families and not has_baseline else families

    def collect_evaluations(
        self, evaluations: Iterator[CandidateEvaluation], count: int, description: str, deadline: float
    ) -> list[CandidateEvaluation]:
        """Return the `count` `evaluations`, or fewer once `deadline` has passed and one of them can be recommended."""
        is_serial = self._learner.is_fast and self.full_fold.x.size <= MAX_SERIAL_VALUE_COUNT
        thread_limit = limit_library_threads(1) if is_serial else nullcontext()
        collected = []
        with thread_limit, track_task(description, count) as advance_task:
            for evaluation in evaluations:
                collected.append(evaluation)
                advance_task(1)
                has_answer = any(item.candidate.is_recommendable for item in collected)
                if has_answer and len(collected) < count and time.monotonic() > deadline:
                    self.is_truncated = True
                    break
        return collected

    def evaluate_candidates(
        self, candidates: Sequence[Candidate], completed: Sequence[CandidateEvaluation] = ()
    ) -> list[CandidateEvaluation]:
        """Return `completed` and the evaluations of `candidates`. Leave-one-out and folds each have a baseline."""
        if self.scoring.samples.kind != "table" or self.options.catalog.plugin_names:
            import torch  # noqa: F401  its threads can be limited only if it is loaded before the schemes need it

        left_out_families = self._list_pending_families(candidates, completed, is_leave_one_out=True)
        fold_families = self._list_pending_families(candidates, completed, is_leave_one_out=False)
        stages = [self._evaluate_left_out(left_out_families)]
        if fold_families:
            stages.append(self.evaluate_in_folds(fold_families, self.folds))
        if any(candidate.is_rival for candidate in candidates):
            stages.reverse()  # the rivals need folds, and must precede every candidate at which the search can stop
        count = sum(map(len, [*left_out_families, *fold_families]))
        evaluations = self.collect_evaluations(chain(*stages), count, "searching", self.options.deadline)
        return [*completed, *sorted(evaluations, key=lambda evaluation: not evaluation.is_leave_one_out)]

    def predict_test_rows(self, candidates: Sequence[Candidate], test: Samples) -> dict[Candidate, np.ndarray]:
        """Return each candidate's predictions, (grid points, test rows, outputs), after fitting all the samples."""
        fold = Fold(self._fold_settings, self._all_rows, test, self.options.seed)
        predictions = {}
        for copy_count in {candidate.copy_count for candidate in candidates}:
            batch = [candidate for candidate in candidates if candidate.copy_count == copy_count]
            problems = [fold.build_problem(candidate, self.draw_rows(fold, [candidate])) for candidate in batch]
            paths = self._learner.predict_paths(problems, self.get_grid(copy_count))
            for candidate, path in zip(batch, paths, strict=True):
                _, (predictions[candidate],) = self._expand_path(candidate, [path])
        return predictions

    def compute_test_risks(self, candidates: Sequence[Candidate], test: Samples) -> dict[Candidate, np.ndarray]:
        """Return each candidate's risk on `test` at every grid point, (grid points,), after fitting all the samples."""
        return {
            candidate: self.scoring.compute_test_risks(test, predictions, self.scoring.objective)
            for candidate, predictions in self.predict_test_rows(candidates, test).items()
        }
