"""The advice for one draw of training rows, and each candidate's gain on the remaining rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE, Candidate
from daug_cli.advise.models import MODELS
from daug_cli.advise.search import SearchOptions
from daug_cli.advise.selection import search_candidates
from daug_cli.advise.verdict import Conclusion, compute_verdict
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import Scoring
from daug_cli.scheme_catalog import format_assignments
from experiments.advice_study import datasets

SMALL_TRAIN_SIZE = 50
LARGE_TRAIN_SIZE = 200
MIN_TEST_ROW_COUNT = 150  # a data set that would have fewer is used only at `SMALL_TRAIN_SIZE`
DRAW_COUNT = 5
SHUFFLED_DRAW_COUNT = 2
SLOW_MODELS = ("forest", "mlp")
SLOW_MODEL_DRAW_COUNT = 2
SLOW_MODEL_SHUFFLED_DRAW_COUNT = 1
REFERENCE_SMOTE = Candidate("smote", format_assignments({"k": 3}), copy_count=1, alpha=0.5)


@dataclass(frozen=True)
class Case:
    """One draw of training rows from a data set, with one of `MODELS`."""

    dataset_name: str
    train_size: int
    model_name: str
    draw_index: int
    has_shuffled_targets: bool = False
    is_further_draw: bool = False  # reported separately from the others

    def load_samples(self) -> tuple[Samples, Samples]:
        """Return the training and the test samples."""
        train, test = datasets.sample_train_test(self.dataset_name, self.train_size, self.draw_index)
        if self.has_shuffled_targets:
            rng = create_numpy_rng("noise", self.dataset_name, self.model_name, self.draw_index)
            train = replace(train, y=rng.permutation(train.y))
        return train, test


@dataclass(frozen=True, eq=False)
class Measurement:
    """The expensive part of a case, from which its verdict and its test gains are computed."""

    evaluations: list[CandidateEvaluation]
    test_risks: dict[Candidate, np.ndarray] | None  # each (grid points,); None if the targets are shuffled


def _iterate_model_cases(
    dataset_name: str, samples: Samples, model_name: str, further_draw_factor: int
) -> Iterator[Case]:
    is_slow = model_name in SLOW_MODELS
    draw_count = SLOW_MODEL_DRAW_COUNT if is_slow else DRAW_COUNT
    total_draw_count = draw_count
    if not samples.classes and dataset_name not in datasets.CONFIRMATION_FILES:
        total_draw_count += further_draw_factor * draw_count
    train_sizes = [SMALL_TRAIN_SIZE]
    if len(samples) - LARGE_TRAIN_SIZE >= MIN_TEST_ROW_COUNT:
        train_sizes.append(LARGE_TRAIN_SIZE)
    for train_size in train_sizes:
        for draw_index in range(total_draw_count):
            yield Case(dataset_name, train_size, model_name, draw_index, is_further_draw=draw_index >= draw_count)
    for draw_index in range(SLOW_MODEL_SHUFFLED_DRAW_COUNT if is_slow else SHUFFLED_DRAW_COUNT):
        yield Case(dataset_name, SMALL_TRAIN_SIZE, model_name, draw_index, has_shuffled_targets=True)


def list_cases(further_draw_factor: int) -> list[Case]:
    """Return the cases of every data set and model.

    The development and held-out regression sets get `further_draw_factor` further draws for each regular one.
    """
    cases: list[Case] = []
    for dataset_name, samples in datasets.load_datasets().items():
        for model_name, model in MODELS.items():
            is_applicable = samples.classes or not model.learner.requires_classes
            if is_applicable and model_name != "boosting":  # which estimators.py measures
                cases.extend(_iterate_model_cases(dataset_name, samples, model_name, further_draw_factor))
    return cases


def measure_case(case: Case) -> Measurement:
    """Run the search on the training samples of `case`, and score every candidate on its test samples."""
    train, test = case.load_samples()
    result = search_candidates(Scoring(train), MODELS[case.model_name], SearchOptions(seed=case.draw_index))
    if case.has_shuffled_targets:
        return Measurement(result.evaluations, None)
    candidates = [BASELINE, *(entry.evaluation.candidate for entry in result.advice.ranking)]
    return Measurement(result.evaluations, result.search.compute_test_risks(candidates, test))


def _compute_test_gains(
    advice: Conclusion, test_risks: dict[Candidate, np.ndarray], scoring: Scoring
) -> dict[Candidate, float]:
    """Return the test gain of each candidate that is not a control, at the grid point that the search selected."""
    baseline_risk = test_risks[BASELINE][advice.baseline.grid_index]
    test_gains = {}
    for entry in advice.ranking:
        candidate = entry.evaluation.candidate
        if not candidate.is_control:
            risk = test_risks[candidate][entry.evaluation.grid_index]
            test_gains[candidate] = scoring.objective.compute_gain(baseline_risk, risk)
    return test_gains


def score_advice(case: Case, measurement: Measurement) -> dict[str, object]:
    """Return the row of advice.csv for `case`.

    Its test gains are those of the best candidate (`real`), of following the verdict (`advice`), of `REFERENCE_SMOTE`
    (`smote`), and of the best choice on the test rows (`hindsight`). A case with shuffled targets has none.
    """
    train, _ = case.load_samples()
    scoring = Scoring(train)
    advice = compute_verdict(measurement.evaluations, scoring, MODELS[case.model_name].gain_penalty)
    best_candidate = advice.best.evaluation.candidate
    row = {
        "name": case.dataset_name,
        "size": case.train_size,
        "model": case.model_name,
        "index": case.draw_index,
        "noise": case.has_shuffled_targets,
        "further": case.is_further_draw,
        "part": datasets.get_partition(case.dataset_name),
        "task": datasets.get_task_label(train),
        "verdict": advice.verdict,
        "best": best_candidate.label,
        "gain": advice.gain.mean,
        "gain_low": advice.gain.low,
        "gain_high": advice.gain.high,
    }
    if measurement.test_risks is None:
        return row
    test_gains = _compute_test_gains(advice, measurement.test_risks, scoring)
    return row | {
        "real": test_gains[best_candidate],
        "advice": test_gains[best_candidate] if advice.recommends_augmentation else 0,
        "smote": test_gains[REFERENCE_SMOTE],
        "hindsight": max(0, *test_gains.values()),
    }
