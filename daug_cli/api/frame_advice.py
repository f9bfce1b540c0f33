"""`compute_advice`, which is `daug advise` for data in memory."""

import html
import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import get_scorer, get_scorer_names
lazy from matplotlib.figure import Figure

from daug_cli.advise.analysis import Analysis, analyse_result
from daug_cli.advise.estimator_data import EstimatorData
from daug_cli.advise.models import POLICY_MODEL_NAMES, resolve_model
from daug_cli.advise.policies.options import PolicyOptions, check_policy_arguments
from daug_cli.advise.search import SearchOptions
from daug_cli.advise.selection import search_candidates
from daug_cli.api.advise import check_output_directory, check_sample_size, compute_deadline, save_advice
from daug_cli.api.containers import EncodedTable, append_rows
from daug_cli.api.frame_augmentation import SchemeSampler
from daug_cli.api.frame_splits import get_column_name, plan_frame_split
from daug_cli.core.errors import DaugError
from daug_cli.core.progress import show_progress
from daug_cli.data.dataset import TaskType
from daug_cli.evaluation.learners.base import Container
from daug_cli.evaluation.objectives import METRIC_NAMES, REGRESSION_METRIC_NAMES
from daug_cli.evaluation.scoring import MetricOptions, Scoring
from daug_cli.report.advice_summary import list_forecast_scores, list_search_notes, summarise_analysis, summarise_entry
from daug_cli.report.advice_text import format_advice
from daug_cli.rules.inference import build_rule_options, infer_rules
lazy from daug_cli.api.media_advice import PolicyAdvice, compute_media_advice
lazy from daug_cli.report.advice import draw_advice_figure

METRICS_BY_SCORER_NAME = {
    "neg_brier_score": "brier",
    "neg_log_loss": "log_loss",
    "neg_mean_squared_error": "squared_error",
    "neg_mean_absolute_error": "absolute_error",
}
SCORER_NOTE = "the scorer uses its own pos_label; the positive class that is named here is that of the other metrics"
NEXT_STEP = "imblearn.pipeline.make_pipeline(advice.sampler, model)"


class Advice:
    """The result of `compute_advice`. docs/python.md describes the attributes."""

    def __init__(self, analysis: Analysis, model_name: str, best_sampler: SchemeSampler, notes: Sequence[str]) -> None:
        conclusion = analysis.result.advice
        objective = analysis.result.search.scoring.objective
        self._analysis = analysis
        self._model_name = model_name
        self.verdict = conclusion.verdict
        self.reason = conclusion.reason
        self.gain = conclusion.gain.mean
        self.gain_low = conclusion.gain.low
        self.gain_high = conclusion.gain.high
        self.gain_unit = objective.gain_unit
        self.notes = [*notes, *list_search_notes(analysis)]
        self.alternative = self.to_dict()["alternative"]
        self.ranking = pd.DataFrame(map(summarise_entry, conclusion.ranking))
        self.metrics = pd.DataFrame.from_dict(
            {item.objective.name: item.convert_to_scores() for item in analysis.metric_comparisons}, orient="index"
        )
        self.forecast = pd.DataFrame(list_forecast_scores(analysis), columns=["rows", "score", "low", "high"])
        self.equivalent_rows = analysis.equivalent_row_count
        self.best_sampler = best_sampler
        self.sampler = best_sampler if conclusion.recommends_augmentation else SchemeSampler()

    def to_dict(self) -> dict[str, object]:
        """Return what `daug advise --json` prints, less the command and the directory."""
        return summarise_analysis(self._analysis) | {"model": self._model_name, "notes": self.notes}

    def plot(self) -> Figure:
        """Return the figure of the gains and the forecast."""
        return draw_advice_figure(self._analysis, self._model_name)

    def save(self, directory: str | Path) -> None:
        """Write advice.json, advice.png and advice.pdf into `directory`, which must be new or empty."""
        check_output_directory(Path(directory))
        save_advice(self._analysis, self.to_dict(), self._model_name, Path(directory))

    def __repr__(self) -> str:
        return "\n".join(format_advice(self._analysis, self._model_name, self.notes, NEXT_STEP))

    def _repr_html_(self) -> str:
        interval = f"95% interval {self.gain_low:+.1f} to {self.gain_high:+.1f}"
        summary = f"{self.reason}. Expected gain of the best: {self.gain:+.1f} ({self.gain_unit}), {interval}."
        summary += "".join(f" Note: {note}." for note in self.notes)
        return (
            f"<div><p><b>Verdict: {self.verdict}</b>: {html.escape(summary)}</p>"
            f"{self.metrics.to_html(float_format='{:.4g}'.format)}"
            f'<details open><summary>Details</summary><pre class="tex2jax_ignore mathjax_ignore">'
            f"{html.escape(repr(self))}</pre></details></div>"
        )


class _ContainerData(EstimatorData):
    """The caller's own X, with every column and dtype, and its own labels."""

    def __init__(self, table: EncodedTable) -> None:
        self._table = table
        self.labels = table.labels

    def take_inputs(self, rows: np.ndarray) -> Container:
        X = self._table.X
        return X.take(rows).reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]

    def extend_inputs(self, rows: np.ndarray, cells: np.ndarray, anchors: np.ndarray) -> Container:
        return append_rows(self.take_inputs(rows), self._table.build_inputs(cells, anchors))


def _get_metric_name(scoring: object) -> str | None:
    """Return the name of the built-in metric that `scoring` denotes, if any."""
    name = METRICS_BY_SCORER_NAME.get(scoring, scoring) if isinstance(scoring, str) else None
    return name if name in METRIC_NAMES else None


def _resolve_task(estimator: object, scoring: object) -> TaskType | None:
    """Return the task that the estimator or the metric implies, or None if y must decide it."""
    if hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type):
        if is_classifier(estimator):
            return "classification"
        if is_regressor(estimator):
            return "regression"
    metric_name = _get_metric_name(scoring)
    return "regression" if metric_name in REGRESSION_METRIC_NAMES else None


def _build_metric_options(scoring: object, positive: object, table: EncodedTable) -> MetricOptions:
    positive_label = None
    if positive is not None:  # compared by value, so that 1 names the label 1.0
        matches = [str(label) for label in ([] if table.labels is None else table.labels) if label == positive]
        positive_label = matches[0] if matches else str(positive)
    metric_name = _get_metric_name(scoring)
    if scoring is None or metric_name:
        return MetricOptions(metric_name, positive_label)
    if not (scoring in get_scorer_names() if isinstance(scoring, str) else callable(scoring)):
        raise DaugError(
            f"scoring={scoring!r} is unknown; give a scikit-learn scorer or its name, or {', '.join(METRIC_NAMES)}"
        )
    if isinstance(scoring, str):
        return MetricOptions(scoring, positive_label, get_scorer(scoring))
    if positive is not None:
        raise DaugError("positive= does not reach a scorer object; give pos_label to make_scorer, and omit positive=")
    return MetricOptions("score", None, scoring, table.labels)


def _holds_media(X: Container) -> bool:
    """Return whether `X` is a path, a stack or a list of images, or a list of clips of unequal lengths."""
    if isinstance(X, list | tuple) and X:
        return np.ndim(X[0]) > 1 or len(set(map(np.shape, X))) > 1
    return isinstance(X, str | os.PathLike) or getattr(X, "ndim", 0) > 2


def compute_advice(
    X: Container,
    y: Container = None,
    estimator: object = None,
    scoring: object = None,
    groups: Container = None,
    time: Container = None,
    *,
    positive: object = None,
    task: TaskType | None = None,
    split: Literal["auto", "random"] = "auto",
    require: Sequence[str] | str = (),
    ignore_rules: Sequence[str] | str = (),
    backbone: str | None = None,
    size: int | None = None,
    sample_rate: int | None = None,
    time_limit: float | None = None,
    random_state: int = 0,
    verbose: bool = False,
) -> Advice | PolicyAdvice:
    """Estimate whether augmenting the table `X`, (rows, columns), with targets `y` helps `estimator` under `scoring`.

    `estimator` is a scikit-learn estimator or pipeline, which is cloned and used as given, or a built-in model's name.
    `scoring` is a metric of `daug advise`, or any scikit-learn scorer or its name. `groups` and `time` are each the
    name of a column or one value for each row. No file is written. With `verbose`, progress is shown on stderr.

    `X` may instead be images, clips at `sample_rate`, or the path of a directory of either. `estimator` is then
    `probe`, `finetune` or `cnn`, with the encoder `backbone` at the image side `size`. The result has a policy.
    """
    has_media_arguments = estimator is None and bool(backbone or size)
    if has_media_arguments or sample_rate is not None or estimator in POLICY_MODEL_NAMES or _holds_media(X):
        if time is not None or task == "regression" or require or ignore_rules:
            raise DaugError("time, require, ignore_rules and regression are for tables; omit them for images or audio")
        if scoring is not None and not _get_metric_name(scoring):
            raise DaugError(f"scoring={scoring!r} is not for images or audio; give a metric of daug advise by name")
        policy_options = PolicyOptions(
            model_name="probe" if estimator is None else str(estimator),
            backbone=backbone,
            size=size,
            time_limit=time_limit,
            seed=random_state,
        )
        metric = MetricOptions(_get_metric_name(scoring), None if positive is None else str(positive))
        with show_progress() if verbose else nullcontext():
            return compute_media_advice(X, y, groups, split, sample_rate, policy_options, metric)
    if y is None:
        raise DaugError("y is missing; give the target of each row of X")
    estimator = "ridge" if estimator is None else estimator
    check_policy_arguments(estimator, backbone, size)
    deadline = compute_deadline(time_limit)
    model = resolve_model(estimator)
    group_column = get_column_name(X, groups)
    copied_columns = () if group_column is None else (group_column,)
    table = EncodedTable(X, y, task or _resolve_task(estimator, scoring), copied_columns)
    check_sample_size(table.samples)
    plan = plan_frame_split(table, groups, time, is_random=split == "random")
    sample_scoring = Scoring(table.samples, plan, _build_metric_options(scoring, positive, table))
    rule_options = build_rule_options(require, ignore_rules)
    if rule_options.required or rule_options.ignored:
        infer_rules(table.samples, rule_options, check_names=True)
    options = SearchOptions(rule_options, random_state, estimator_data=_ContainerData(table), deadline=deadline)
    with show_progress() if verbose else nullcontext():
        analysis = analyse_result(search_candidates(sample_scoring, model, options))
    best = analysis.result.advice.best.evaluation.candidate
    sampler = SchemeSampler(
        scheme=best.name,
        settings=best.settings,
        copies=best.copy_count,
        balance=best.method == "balance",
        task=table.task,
        copied_columns=copied_columns,
        require=require,
        ignore_rules=ignore_rules,
        random_state=random_state,
    )
    notes = [SCORER_NOTE] if callable(scoring) and len(table.samples.classes) == 2 else []
    return Advice(analysis, estimator if isinstance(estimator, str) else type(estimator).__name__, sampler, notes)
