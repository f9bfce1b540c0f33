"""The ridge search, against `GridSearchCV` with grouped 5-fold on the same copies, weights and λ."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold

from daug_cli.advise.candidates import Candidate, list_candidates
from daug_cli.advise.models import MODELS
from daug_cli.advise.search import Search
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import Scoring
from daug_cli.evaluation.splits import FOLD_COUNT
from experiments.bench.timing import measure_seconds, print_comparison

MODEL = MODELS["ridge"]


def time_grid_search(search: Search, candidate: Candidate) -> float:
    """Return the seconds of one `GridSearchCV`. The copies are drawn once for all folds, and that is not timed."""
    fold = search.full_fold
    problem = fold.build_problem(candidate, search.draw_rows(fold, [candidate]))
    ridges = [point["ridge"] for point in search.get_grid(candidate.copy_count)]
    grid_search = GridSearchCV(Ridge(), {"alpha": ridges}, cv=GroupKFold(FOLD_COUNT), refit=False)
    groups = np.arange(len(problem.x)) % problem.original_row_count
    fit_grid = partial(grid_search.fit, problem.x, problem.targets, groups=groups, sample_weight=problem.weights)
    return measure_seconds(fit_grid, budget_seconds=0)


def time_daug_search(samples: Samples, candidates: Sequence[Candidate]) -> float:
    """Return the seconds of a search. Each run builds its own, since a search caches its folds and their surrogates."""
    return measure_seconds(lambda: Search(Scoring(samples), MODEL).evaluate_candidates(candidates))


def benchmark_search(row_count: int, feature_count: int) -> None:
    """Print one table row for the candidates that allow leave-one-out, and one for all candidates."""
    x, y = make_regression(row_count, feature_count, noise=50, random_state=0)
    samples = Samples(x, y[:, None], "table")
    search = Search(Scoring(samples), MODEL)
    all_candidates = list_candidates(search.scoring, MODEL, search.options.catalog)
    candidates_by_label = {
        "by leave-one-out": list(filter(search.allows_leave_one_out, all_candidates)),
        "with those that need folds": all_candidates,
    }
    peer_durations = {candidate: time_grid_search(search, candidate) for candidate in all_candidates}
    for label, candidates in candidates_by_label.items():
        job = f"{row_count:,} × {feature_count}, {len(candidates)} candidates, {label}"
        peer_seconds = sum(peer_durations[candidate] for candidate in candidates)
        print_comparison(job, time_daug_search(samples, candidates), peer_seconds)


def main() -> None:
    """Print the table rows for a small and a medium table."""
    benchmark_search(row_count=100, feature_count=20)
    benchmark_search(row_count=1000, feature_count=50)
