"""The search with a user's estimator and with boosting, against plain scikit-learn on the same folds."""

import time

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

from daug_cli.advise.candidates import BASELINE, Candidate, list_candidates
from daug_cli.advise.estimator_data import FileData
from daug_cli.advise.models import MODELS, resolve_model
from daug_cli.advise.ranking import rank_candidates
from daug_cli.advise.search import Search, SearchOptions
from daug_cli.advise.selection import search_candidates
from daug_cli.core.parallel import limit_library_threads
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import MetricOptions, Scoring
from daug_cli.scheme_catalog import BUILT_IN_SCHEMES


def make_imbalanced_samples(row_count=400, seed=0):
    """The rare class has the index 0."""
    y = (np.arange(row_count) % 8 > 0).astype(int)
    x = np.random.default_rng(seed).normal(size=(row_count, 4)) - 0.6 * y[:, None]
    return Samples((x * [1, 2, 3, 4]).round(1), y, "table", ("rare", "common"))


def make_search(model, metric_name):
    samples = make_imbalanced_samples()
    scoring = Scoring(samples, options=MetricOptions(metric_name))
    return Search(scoring, model, SearchOptions(estimator_data=FileData(samples)))


def predict_out_of_fold(estimator, search, method):
    samples = search.scoring.samples
    splits = [(split.train, split.test) for split in search.scoring.validator.iterate_splits(seed=0)]
    return cross_val_predict(estimator, samples.x, samples.y, cv=splits, method=method)


def test_scores_and_standard_error_equal_a_plain_loop():
    search = make_search(resolve_model(LogisticRegression(C=0.01)), "roc_auc")
    scoring = search.scoring
    x, y = scoring.samples.x, scoring.samples.y
    candidate = Candidate("smote", (), 1, 0.5, method="balance")

    (entry,) = rank_candidates(search.evaluate_candidates([candidate]), scoring)

    baseline_scores = predict_out_of_fold(LogisticRegression(C=0.01), search, "predict_proba")[:, 0]
    scores = np.zeros(len(y))
    for (fold, test_rows), split in zip(search.folds, scoring.validator.iterate_splits(seed=0), strict=True):
        new_rows = search.draw_rows(fold, [candidate]).new_rows
        train_y = np.append(y[split.train], new_rows.y)
        assert np.bincount(train_y).tolist() == [280, 280]
        model = LogisticRegression(C=0.01).fit(np.vstack([x[split.train], new_rows.x]), train_y)
        scores[test_rows] = model.predict_proba(x[test_rows])[:, 0]

    def compute_gain(rows):
        return 100 * (roc_auc_score(y[rows] == 0, scores[rows]) - roc_auc_score(y[rows] == 0, baseline_scores[rows]))

    assert 1 - entry.baseline.compute_risk(scoring) == pytest.approx(roc_auc_score(y == 0, baseline_scores))
    assert entry.gain == pytest.approx(compute_gain(np.arange(len(y))), abs=1e-4)
    bootstrap_rows = np.random.default_rng(0).integers(len(y), size=(200, len(y)))
    assert entry.gain_error == pytest.approx(np.std(list(map(compute_gain, bootstrap_rows))), rel=0.2)


def test_worker_processes_give_the_same_losses(monkeypatch):
    def compute_losses(thread_count):
        with limit_library_threads(thread_count):
            search = make_search(resolve_model(GaussianNB()), "brier")
            return [evaluation.losses for evaluation in search.evaluate_candidates([Candidate("smote", (), 1, 0.5)])]

    monkeypatch.setattr("daug_cli.advise.search.MIN_PROCESS_FIT_SECONDS", 0)
    np.testing.assert_allclose(compute_losses(2), compute_losses(1), atol=1e-6)


def test_rivals_equal_class_weight_and_a_threshold_in_scikit_learn():
    search = make_search(resolve_model(LogisticRegression()), "f1")
    y = search.scoring.samples.y
    rivals = [item for item in list_candidates(search.scoring, search.model, BUILT_IN_SCHEMES) if item.is_rival]

    _, weighted, thresholded = search.evaluate_candidates(rivals)

    weighted_classes = predict_out_of_fold(LogisticRegression(class_weight="balanced"), search, "predict")
    assert 1 - weighted.compute_risk(search.scoring) == pytest.approx(f1_score(y == 0, weighted_classes == 0))
    probabilities = predict_out_of_fold(LogisticRegression(), search, "predict_proba")[:, 0]
    is_predicted = probabilities >= thresholded.hyperparameters["threshold"]
    assert 1 - thresholded.compute_risk(search.scoring) == pytest.approx(f1_score(y == 0, is_predicted))


@pytest.mark.parametrize(("metric_name", "class_weight"), [("brier", None), ("balanced_accuracy", "balanced")])
def test_boosting_equals_scikit_learn_and_weights_classes_only_for_balanced_accuracy(metric_name, class_weight):
    search = make_search(MODELS["boosting"], metric_name)

    (evaluation,) = search.evaluate_in_folds([[BASELINE]], search.folds[:1])

    samples = search.scoring.samples
    split = next(search.scoring.validator.iterate_splits(seed=0))
    model = HistGradientBoostingClassifier(
        **evaluation.hyperparameters, class_weight=class_weight, early_stopping=False
    )
    fold = search.folds[0][0]
    expected = model.fit(fold.x, samples.y[split.train]).predict_proba(fold.test_x)
    np.testing.assert_allclose(evaluation.predictions.fold_predictions[0][0], expected, atol=1e-5)


def test_free_rival_is_advised_when_rebalancing_only_moves_the_threshold():
    samples = make_imbalanced_samples(800)
    scoring = Scoring(samples, options=MetricOptions("balanced_accuracy"))

    advice = search_candidates(scoring, resolve_model(LogisticRegression())).advice

    assert advice.best.evaluation.candidate.method == "balance"
    assert advice.gain.low > 0
    assert advice.verdict == "do not augment"
    assert advice.alternative.gain.low > 0


def test_class_that_some_fold_lacks_prevents_screening():
    y = (np.arange(300) < 3).astype(int)
    samples = Samples(np.random.default_rng(0).normal(size=(300, 2)) + y[:, None], y, "table", ("common", "rare"))
    result = search_candidates(Scoring(samples, options=MetricOptions("roc_auc")), resolve_model(GaussianNB()))
    assert result.dropped_candidates == []
    assert result.advice.gain.low < 0 < result.advice.gain.high


def test_screening_drops_most_candidates_with_little_regret():
    search = make_search(resolve_model(GaussianNB()), "brier")
    candidates = list_candidates(search.scoring, search.model, BUILT_IN_SCHEMES)
    full_ranking = rank_candidates(search.evaluate_candidates(candidates), search.scoring)
    full_best = max(
        (item for item in full_ranking if item.evaluation.candidate.is_recommendable), key=lambda item: item.gain
    )

    result = search_candidates(search.scoring, search.model, search.options)

    assert len(result.evaluations) < len(candidates) / 3
    assert result.advice.best.gain >= full_best.gain - full_best.gain_error


@pytest.mark.parametrize("model_name", ["knn", "logistic"])
def test_search_past_its_deadline_returns_one_candidate(model_name):
    options = SearchOptions(deadline=time.monotonic() - 1)

    result = search_candidates(Scoring(make_imbalanced_samples()), MODELS[model_name], options)

    assert result.search.is_truncated
    assert sum(evaluation.candidate.is_recommendable for evaluation in result.evaluations) == 1
    assert result.advice.gain.low < result.advice.gain.high


@pytest.mark.parametrize("model_name", ["ridge", "logistic"])
def test_search_past_its_deadline_evaluates_the_rivals(model_name):
    scoring = Scoring(make_imbalanced_samples(), options=MetricOptions("f1"))

    result = search_candidates(scoring, MODELS[model_name], SearchOptions(deadline=time.monotonic() - 1))

    candidates = [evaluation.candidate for evaluation in result.evaluations]
    assert result.search.is_truncated
    assert {candidate.name for candidate in candidates if candidate.is_rival} == {"class_weights", "threshold"}
    assert sum(candidate.is_recommendable for candidate in candidates) == 1
