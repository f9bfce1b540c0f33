"""Advice for gradient boosting and for users' pipelines, under several metrics, on the classification tables."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import list_candidates
from daug_cli.advise.estimator_data import FileData
from daug_cli.advise.models import MODELS, AdviceModel, resolve_model
from daug_cli.advise.search import Family, Folds, Search, SearchOptions
from daug_cli.advise.selection import SearchResult, run_search
from daug_cli.advise.verdict import compute_verdict
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.scoring import MetricOptions, Scoring
from daug_cli.report.tables import ReportTable
from experiments.advice_study import datasets

METRIC_NAMES = ("roc_auc", "average_precision", "brier", "f1")
SMALL_TRAIN_SIZE = 100
LARGE_TRAIN_SIZE = 300  # at which candidates are screened
MIN_TEST_ROW_COUNT = 75
DRAW_COUNTS = {"boosting": 1, "logistic pipeline": 2, "k-NN pipeline": 2}
MAX_BOOSTING_CLASS_COUNT = 3  # it grows one tree for each class
LARGE_GAIN_POINTS = 3
PIPELINE_CLASSIFIERS = {"logistic pipeline": LogisticRegression, "k-NN pipeline": KNeighborsClassifier}


class SharedSearch(Search):
    """A search that keeps every prediction, so that its copies for other metrics repeat no fit."""

    def evaluate_in_folds(
        self, families: Sequence[Family], folds: Folds, retains_predictions: bool = False
    ) -> Iterator[CandidateEvaluation]:
        return super().evaluate_in_folds(families, folds, retains_predictions=True)

    def copy_for_metric(self, metric_name: str) -> SharedSearch:
        """Return a search with the same folds and predictions. Neither metric may weight the classes."""
        search = copy.copy(self)
        search.folds = self.folds
        search.scoring = Scoring(self.scoring.samples, options=MetricOptions(metric_name))
        return search


@dataclass(frozen=True)
class EstimatorCase:
    """One draw of training rows from a data set, with one model."""

    dataset_name: str
    train_size: int
    model_name: str
    draw_index: int
    has_shuffled_targets: bool = False

    def load_samples(self) -> tuple[Samples, Samples]:
        """Return the training and the test samples, as numeric tables."""
        train, test = datasets.sample_train_test(self.dataset_name, self.train_size, self.draw_index)
        if self.has_shuffled_targets:
            rng = create_numpy_rng("noise", self.dataset_name, self.model_name, self.draw_index)
            train = replace(train, y=rng.permutation(train.y))
        return replace(train, cells=None), replace(test, cells=None)

    def build_model(self) -> AdviceModel:
        """Return the model. A pipeline has scikit-learn's defaults."""
        if self.model_name == "boosting":
            return MODELS["boosting"]
        classifier = PIPELINE_CLASSIFIERS[self.model_name]()
        return resolve_model(make_pipeline(SimpleImputer(), StandardScaler(), classifier))


def list_cases() -> list[EstimatorCase]:
    """Return the cases of every classification table. Boosting and shuffled targets run only at the largest size."""
    cases = []
    for name, samples in datasets.load_datasets().items():
        if not samples.classes or samples.kind != "table":
            continue
        sizes = [size for size in (SMALL_TRAIN_SIZE, LARGE_TRAIN_SIZE) if len(samples) - size >= MIN_TEST_ROW_COUNT]
        for model_name, draw_count in DRAW_COUNTS.items():
            if model_name == "boosting" and len(samples.classes) > MAX_BOOSTING_CLASS_COUNT:
                continue
            model_sizes = sizes[-1:] if model_name == "boosting" else sizes
            cases += [EstimatorCase(name, size, model_name, draw) for size in model_sizes for draw in range(draw_count)]
            cases.append(EstimatorCase(name, sizes[-1], model_name, 0, has_shuffled_targets=True))
    return cases


def _measure_test_gains(result: SearchResult, test: Samples) -> dict[str, float]:
    """Return the test gains of the best candidate (`real`) and of following the advice (`advice`)."""
    advice = result.advice
    baseline_risk, *risks = result.compute_test_risks(test, advice.compared_evaluations)
    gains = [result.search.scoring.objective.compute_gain(baseline_risk, risk) for risk in risks]
    follows_advice = advice.recommends_augmentation or advice.alternative is not None
    return {"real": gains[0], "advice": gains[-1] if follows_advice else 0}


def _measure_full_search_gain(search: Search, test: Samples) -> float:
    """Return the test gain of the best candidate when none is dropped."""
    evaluations = search.evaluate_candidates(list_candidates(search.scoring, search.model, search.options.catalog))
    return SearchResult(search, evaluations, compute_verdict(evaluations, search.scoring)).compute_test_gain(test)


def score_case(case: EstimatorCase) -> pd.DataFrame:
    """Return the rows of estimators.csv for `case`, one for each metric."""
    train, test = case.load_samples()
    options = SearchOptions(seed=case.draw_index, estimator_data=FileData(train))
    search = SharedSearch(Scoring(train, options=MetricOptions(METRIC_NAMES[0])), case.build_model(), options)
    rows = []
    for metric_name in METRIC_NAMES:
        result = run_search(search.copy_for_metric(metric_name))
        advice = result.advice
        row = {
            "name": case.dataset_name,
            "size": case.train_size,
            "model": case.model_name,
            "metric": metric_name,
            "index": case.draw_index,
            "noise": case.has_shuffled_targets,
            "part": datasets.get_partition(case.dataset_name),
            "verdict": advice.verdict,
            "best": advice.best.evaluation.candidate.label,
            "alternative": advice.alternative.entry.evaluation.candidate.name if advice.alternative else "",
            "gain": advice.gain.mean,
            "gain_low": advice.gain.low,
            "gain_high": advice.gain.high,
        }
        if not case.has_shuffled_targets:
            row |= _measure_test_gains(result, test)
            if result.dropped_candidates and case.model_name != "boosting":  # whose full search is too slow
                row["full_search"] = _measure_full_search_gain(result.search, test)
        rows.append(row)
    return pd.DataFrame(rows)


def _format_mean(dataset_means: pd.Series) -> str:
    """Return the mean of `dataset_means`, with its standard error if there are several."""
    if dataset_means.empty:
        return ""
    text = f"{dataset_means.mean():+.2f}"
    return f"{text} ± {dataset_means.sem():.2f}" if len(dataset_means) > 1 else text


def _summarise_cases(label: str, rows: pd.DataFrame) -> dict[str, object]:
    real = rows[~rows.noise]
    noise = rows[rows.noise]
    is_augment = real.verdict == "augment"
    is_covered = real.real.between(real.gain_low, real.gain_high)
    dataset_gains = real.groupby("name").advice.mean()
    has_large_gain = (real.real > LARGE_GAIN_POINTS) & (real.metric != "brier")
    regrets = (real.get("full_search", np.nan) - real.real).groupby(real.name).mean().dropna()
    return {
        "Cases": label,
        "Count": len(real),
        "Interval covers": f"{is_covered.mean():.1%}",
        "“augment” on noise": f"{(noise.verdict == 'augment').sum()} of {len(noise)}",
        "Gain of following": _format_mean(dataset_gains),
        "Loses, of “augment”": f"{(is_augment & (real.real < 0)).sum()} of {is_augment.sum()}",
        "“augment”, of gains over 3 points": f"{(is_augment & has_large_gain).sum()} of {has_large_gain.sum()}",
        "Regret of screening": _format_mean(regrets),
    }


def build_table(results: pd.DataFrame) -> ReportTable:
    """Return the summary of each part, and of the held-out part by model, metric and size."""
    summaries = [_summarise_cases(f"{part}, all", rows) for part, rows in results.groupby("part", sort=True)]
    held_out = results[results.part == "held out"]
    for column in ("model", "metric", "size"):
        summaries += [_summarise_cases(f"held out, {value}", rows) for value, rows in held_out.groupby(column)]
    caption = "Gains are in points, or in per cent of the Brier score. ± is one standard error over data sets."
    return ReportTable("estimators", pd.DataFrame(summaries), caption)
