"""The whole search, from samples to advice."""

import numpy as np
import pytest

from daug_cli.advise.candidates import Candidate
from daug_cli.advise.models import MODELS
from daug_cli.advise.selection import search_candidates
from daug_cli.advise.verdict import compute_verdict
from daug_cli.core.parallel import limit_library_threads
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import Scoring
from tests.advise.samples import make_gaussian_classes


def test_slow_learner_evaluates_more_copies_only_of_the_best_family_and_the_control():
    scoring = Scoring(make_gaussian_classes(60, 8))

    evaluations = search_candidates(scoring, MODELS["logistic"]).evaluations

    first_stage = [evaluation for evaluation in evaluations if evaluation.candidate.copy_count <= 1]
    best_family = compute_verdict(first_stage, scoring).best.evaluation.candidate.family
    families = {evaluation.candidate.family for evaluation in evaluations if evaluation.candidate.copy_count > 1}
    assert families == {best_family, Candidate("duplicate")}
    assert len(first_stage) > 10


@pytest.mark.parametrize("model_name", ["ridge", "knn"])
@pytest.mark.usefixtures("unrepeated_folds")
def test_losses_do_not_depend_on_the_thread_count(model_name):
    def compute_brier_losses(thread_count):
        with limit_library_threads(thread_count):
            result = search_candidates(Scoring(make_gaussian_classes(220, 16)), MODELS[model_name])
        return np.concatenate([evaluation.selection_losses - evaluation.losses for evaluation in result.evaluations])

    assert np.allclose(compute_brier_losses(1), compute_brier_losses(4), atol=1e-5)


def test_real_gain_is_detected_and_covered_by_the_interval():
    result = search_candidates(Scoring(make_gaussian_classes(300, 80)), MODELS["knn"])

    test_gain = result.compute_test_gain(make_gaussian_classes(3000, 80, seed=1))

    assert result.advice.recommends_augmentation
    assert test_gain > 0
    assert result.advice.gain.low < test_gain < result.advice.gain.high


def test_regularisation_is_not_reported_as_a_gain():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 55))
    y = x[:, :20].sum(1, keepdims=True) + rng.normal(0, 2, (60, 1))

    advice = search_candidates(Scoring(Samples(x, y, "table")), MODELS["ridge"]).advice

    assert advice.verdict != "augment"
    assert advice.best.evaluation.candidate.name != "noise"
    assert not advice.baseline.is_at_grid_boundary


def test_class_rebalancing_is_not_reported_as_a_gain():
    y = (np.arange(300) % 15 == 0).astype(int)
    x = np.random.default_rng(0).normal(size=(300, 3)) + y[:, None]

    advice = search_candidates(Scoring(Samples(x, y, "table", ("a", "b"))), MODELS["ridge"]).advice

    assert advice.verdict != "augment"
    assert advice.baseline_risk < 0.3
