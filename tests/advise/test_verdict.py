"""Verdicts and intervals, from synthetic predictions whose true gain is known."""

import numpy as np
import pytest

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE, Candidate
from daug_cli.advise.verdict import compute_verdict
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.predictions import OutOfFoldPredictions
from daug_cli.evaluation.scoring import Scoring
from tests.advise.samples import make_gaussian_classes

ROW_COUNT = 200
GRID_SIZE = 10
CANDIDATE_COUNT = 30
ERROR_RATE = 0.3


def make_evaluation(candidate, predictions, scoring):
    """Return the evaluation of `predictions`, (grid points, rows, outputs)."""
    grid = [{"index": index} for index in range(len(predictions))]
    out_of_fold = OutOfFoldPredictions([np.arange(ROW_COUNT)], [predictions])
    return CandidateEvaluation.from_predictions(candidate, False, grid, out_of_fold, scoring)


def make_random_evaluations(scoring, rng, candidate_gain=0.0, control_gain=0.0):
    """Return a baseline, a control and `CANDIDATE_COUNT` candidates, whose errors are independent Bernoulli variables.

    The gains decrease the error rates of the first candidate and of the control.
    """
    error_rates = {
        BASELINE: ERROR_RATE,
        Candidate("duplicate", (), 1, 0.5, is_control=True): ERROR_RATE - control_gain,
    }
    for index in range(CANDIDATE_COUNT):
        candidate = Candidate("noise", (f"sigma={index}",), 1, 0.5)
        error_rates[candidate] = ERROR_RATE - candidate_gain if index == 0 else ERROR_RATE
    evaluations = []
    for candidate, error_rate in error_rates.items():
        is_error = rng.random((GRID_SIZE, ROW_COUNT)) < error_rate
        predicted_classes = np.where(is_error, scoring.y - 1, scoring.y)  # the index -1 is the last class
        evaluations.append(make_evaluation(candidate, scoring.encode_targets(predicted_classes), scoring))
    return evaluations


def make_regression_scoring(rng):
    return Scoring(Samples(rng.random((ROW_COUNT, 2)), rng.random((ROW_COUNT, 1)), "table"))


def compute_regression_verdict(squared_errors, scoring):
    """Return the advice for `squared_errors`, (2, rows): those of the baseline, and those of one candidate."""
    baseline_predictions, candidate_predictions = scoring.y + np.sqrt(squared_errors)[:, None, :, None]
    evaluations = [
        make_evaluation(BASELINE, baseline_predictions, scoring),
        make_evaluation(Candidate("noise", (), 1, 0.5), candidate_predictions, scoring),
    ]
    return compute_verdict(evaluations, scoring)


def test_interval_corrects_for_selection_among_many_candidates():
    rng = np.random.default_rng(0)
    scoring = Scoring(make_gaussian_classes(ROW_COUNT, 30))

    results = [compute_verdict(make_random_evaluations(scoring, rng), scoring) for _ in range(40)]

    assert np.mean([advice.best.gain for advice in results]) > 3
    assert abs(np.mean([advice.gain.mean for advice in results])) < 1.5
    assert np.mean([advice.gain.low < 0 < advice.gain.high for advice in results]) >= 0.9


def test_large_gain_is_recommended():
    scoring = Scoring(make_gaussian_classes(ROW_COUNT, 30))
    evaluations = make_random_evaluations(scoring, np.random.default_rng(0), candidate_gain=0.25)
    assert compute_verdict(evaluations, scoring).verdict == "augment"


def test_gain_below_that_of_the_control_is_not_recommended():
    scoring = Scoring(make_gaussian_classes(ROW_COUNT, 30))
    evaluations = make_random_evaluations(scoring, np.random.default_rng(0), candidate_gain=0.2, control_gain=0.3)
    advice = compute_verdict(evaluations, scoring)
    assert advice.verdict == "do not augment"
    assert "control" in advice.reason


@pytest.mark.parametrize("true_gain", [-20, 0, 40])
def test_regression_interval_covers_the_true_gain(true_gain):
    rng = np.random.default_rng(0)
    scoring = make_regression_scoring(rng)
    results = []
    for _ in range(100):
        shared_errors = rng.standard_t(5, ROW_COUNT)
        squared_errors = (shared_errors + rng.normal(size=(2, ROW_COUNT))) ** 2
        squared_errors[1] *= 1 - true_gain / 100
        results.append(compute_regression_verdict(squared_errors, scoring))

    assert np.mean([advice.gain.low < true_gain < advice.gain.high for advice in results]) >= 0.9
    expected_rate = 1 if true_gain > 0 else 0
    assert np.mean([advice.verdict == "augment" for advice in results]) == pytest.approx(expected_rate, abs=0.1)


def test_gain_from_one_row_is_not_significant():
    rng = np.random.default_rng(0)
    squared_errors = np.tile(rng.normal(size=ROW_COUNT) ** 2, (2, 1))
    squared_errors[0, 0] = 2000

    advice = compute_regression_verdict(squared_errors, make_regression_scoring(rng))

    assert advice.best.gain > 85
    assert advice.verdict == "may help"
