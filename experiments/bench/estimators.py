"""The search for slow models, against `GridSearchCV` over the same candidates, folds and cores."""

import time
from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV

from daug_cli.advise.candidates import BASELINE, Candidate, list_candidates
from daug_cli.advise.estimator_data import FileData
from daug_cli.advise.models import MODELS, AdviceModel, resolve_model
from daug_cli.advise.search import Search, SearchOptions
from daug_cli.advise.selection import search_candidates
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import MetricOptions, Scoring
from experiments.bench.timing import print_comparison

ROW_COUNT = 1000
FEATURE_COUNT = 50
PEER_FOLD_COUNT = 2  # of the five, which cost the same
PEER_SCHEME = "smote"  # stands for every scheme, since a fit's duration depends on the number of rows


def generate_samples() -> Samples:
    """Return normal features with a binary target."""
    x = np.random.default_rng(0).normal(size=(ROW_COUNT, FEATURE_COUNT))
    return Samples(x, (x[:, 0] * x[:, 1] + x[:, 2] > 0).astype(int), "table", ("no", "yes"))


def time_grid_search(search: Search, candidate: Candidate, estimator: BaseEstimator) -> float:
    """Return the seconds of `GridSearchCV` for one candidate, scaled to all folds. Drawing is not timed."""
    problems = [
        fold.build_problem(candidate, search.draw_rows(fold, [candidate])) for fold, _ in search.folds[:PEER_FOLD_COUNT]
    ]
    blocks = [block for problem in problems for block in (problem.x, problem.test_x)]
    held_out_y = [search.scoring.y[rows] for _, rows in search.folds]
    labels = [
        y for problem, test_y in zip(problems, held_out_y, strict=False) for y in (problem.targets.argmax(1), test_y)
    ]
    indices = np.split(np.arange(sum(map(len, blocks))), np.cumsum(list(map(len, blocks)))[:-1])
    splits = list(zip(indices[::2], indices[1::2], strict=True))
    grid = [{name: [value] for name, value in point.items()} for point in search.get_grid(candidate.copy_count)]
    grid_search = GridSearchCV(estimator, grid, scoring="roc_auc", n_jobs=-1, refit=False, cv=splits)
    start_time = time.perf_counter()
    grid_search.fit(np.vstack(blocks), np.concatenate(labels))
    return (time.perf_counter() - start_time) * len(search.folds) / PEER_FOLD_COUNT


def time_peer(search: Search, candidates: Sequence[Candidate], estimator: BaseEstimator) -> float:
    """Return the seconds for `candidates`, from one timed candidate at each number of copies, with workers started."""
    time_grid_search(search, BASELINE, estimator)
    copy_counts = [candidate.copy_count for candidate in candidates]
    seconds = time_grid_search(search, BASELINE, estimator)
    for copy_count in set(copy_counts):
        candidate = next(item for item in candidates if (item.name, item.copy_count) == (PEER_SCHEME, copy_count))
        seconds += copy_counts.count(copy_count) * time_grid_search(search, candidate, estimator)
    return seconds


def benchmark_model(label: str, model: AdviceModel, estimator: BaseEstimator) -> None:
    """Print one table row."""
    samples = generate_samples()
    options = SearchOptions(estimator_data=FileData(samples))
    start_time = time.perf_counter()
    result = search_candidates(Scoring(samples, options=MetricOptions("roc_auc")), model, options)
    seconds = time.perf_counter() - start_time
    candidates = list_candidates(result.search.scoring, model, options.catalog)
    job = f"{label}, {ROW_COUNT:,} × {FEATURE_COUNT}, {len(candidates)} candidates"
    print_comparison(job, seconds, time_peer(result.search, candidates, estimator))


def main() -> None:
    """Print a table row for each slow model."""
    user_estimator = ExtraTreesClassifier()
    benchmark_model("a user's `ExtraTreesClassifier`", resolve_model(user_estimator), user_estimator)
    benchmark_model("`forest`", MODELS["forest"], RandomForestClassifier(MODELS["forest"].learner.tree_count))
    benchmark_model("`boosting`", MODELS["boosting"], HistGradientBoostingClassifier(early_stopping=False))
