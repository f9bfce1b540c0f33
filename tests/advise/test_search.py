"""Cross-validation of single candidates."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from daug_cli.advise.candidates import BASELINE, Candidate
from daug_cli.advise.models import MODELS
from daug_cli.advise.search import Search
from daug_cli.data.dataset import Samples
from daug_cli.data.split_plan import SplitPlan
from daug_cli.evaluation.scoring import Scoring

REGRESSION_MODEL_NAMES = [name for name, model in MODELS.items() if not model.learner.requires_classes]


def compute_min_risks(scoring, model_name, scheme_name):
    """Return the lowest risk on the grid, by candidate, of the baseline and of one copy from `scheme_name`."""
    evaluations = Search(scoring, MODELS[model_name]).evaluate_candidates([Candidate(scheme_name, (), 1, 0.5)])
    assert len(evaluations) == 2
    return {evaluation.candidate: (evaluation.losses @ scoring.row_weights).min() for evaluation in evaluations}


@pytest.mark.parametrize("model_name", ["ridge", "knn"])
def test_duplicates_and_groups_do_not_leak(model_name):
    rng = np.random.default_rng(0)
    subject_means = rng.normal(size=(40, 50))
    subjects = np.arange(120) % 40

    def sample_visits(noise_scale):
        x = subject_means[subjects] + noise_scale * rng.normal(size=(120, 50))
        return Samples(x, subjects % 2, "table", ("a", "b"))

    def compute_baseline_risk(samples, plan=None):
        return compute_min_risks(Scoring(samples, plan), model_name, "duplicate")[BASELINE]

    assert compute_baseline_risk(sample_visits(noise_scale=0)) > 0.3
    assert compute_baseline_risk(sample_visits(noise_scale=0.01)) > 0.3
    # These rows differ too much to be near-duplicates, so only their groups prevent a leak.
    noisy_visits = sample_visits(noise_scale=1)
    assert compute_baseline_risk(noisy_visits) < 0.25
    assert compute_baseline_risk(noisy_visits, SplitPlan(subjects, "group")) > 0.3


@pytest.mark.parametrize("model_name", MODELS)
@pytest.mark.usefixtures("unrepeated_folds")
def test_model_learns_classes(model_name):
    x, y = load_wine(return_X_y=True)
    scoring = Scoring(Samples(x[::3], y[::3], "table", ("a", "b", "c")))
    assert max(compute_min_risks(scoring, model_name, "smote").values()) < 0.1


@pytest.mark.parametrize("model_name", REGRESSION_MODEL_NAMES)
@pytest.mark.usefixtures("unrepeated_folds")
def test_model_learns_a_real_target(model_name):
    x, _ = load_wine(return_X_y=True)
    scoring = Scoring(Samples(x[::3, :12], x[::3, 12:], "table"))
    assert max(compute_min_risks(scoring, model_name, "smote").values()) < 0.65
