"""Forecasts of the baseline's risk at more rows, against its test risk on nested training sets of those sizes."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from daug_cli.advise.analysis import compute_learning_curve
from daug_cli.advise.candidates import BASELINE
from daug_cli.advise.forecast import ROW_COUNT_FACTORS, LearningCurve, forecast_risks
from daug_cli.advise.models import MODELS
from daug_cli.advise.search import Search, SearchOptions
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import subsample_stratified
from daug_cli.evaluation.scoring import MetricOptions, Scoring
from daug_cli.report.tables import ReportTable
from experiments.advice_study import datasets
from experiments.advice_study.cases import LARGE_TRAIN_SIZE, MIN_TEST_ROW_COUNT, SMALL_TRAIN_SIZE

MAX_TEST_ROW_COUNT = 2000
DRAW_COUNTS = {"ridge": 4, "knn": 4, "logistic": 1, "forest": 1}
OTHER_METRIC_NAMES = ("roc_auc", "average_precision", "brier", "f1")
OTHER_METRIC_MODEL_NAMES = ("logistic", "knn")
SIGNAL_TO_NOISE_RATIOS = np.geomspace(1e-2, 1e4, 40)
NEWTON_STEP_COUNT = 30
MIN_RISK = 1e-12  # before a logarithm
METHOD_LABELS = {"forecast": "fitted", "theory": "theory", "unchanged": "no change"}


@dataclass(frozen=True)
class ForecastCase:
    """One draw of nested training sets from a data set, with one of `MODELS`."""

    dataset_name: str
    train_size: int
    model_name: str
    draw_index: int
    metric_name: str | None = None  # by default balanced accuracy or squared error

    def load_samples(self) -> tuple[list[Samples], Samples]:
        """Return the nested training samples, smallest first, and test samples that duplicate none of them."""
        samples = datasets.load_datasets()[self.dataset_name]
        rng = create_numpy_rng("forecast", self.dataset_name, self.train_size, self.model_name, self.draw_index)
        *smaller_sizes, largest_size = _list_nested_sizes(samples, self.train_size)
        indices = subsample_stratified(samples.strata, largest_size, rng)
        test_indices = rng.permutation(datasets.find_unseen_indices(samples, indices))[:MAX_TEST_ROW_COUNT]
        train_sets = [samples.take(indices)]
        for size in reversed(smaller_sizes):
            indices = indices[subsample_stratified(samples.strata[indices], size, rng)]
            train_sets.insert(0, samples.take(indices))
        return train_sets, samples.take(test_indices)


@dataclass(frozen=True, eq=False)
class BaselineMeasurement:
    """The tuned baseline on one training set. Squared errors are in the targets' original units."""

    curve: LearningCurve | None
    test_risk: float


def _list_nested_sizes(samples: Samples, train_size: int) -> list[int]:
    """Return the multiples of `train_size` that leave `MIN_TEST_ROW_COUNT` of `samples`."""
    sizes = [factor * train_size for factor in ROW_COUNT_FACTORS]
    return [size for size in sizes if len(samples) - size >= MIN_TEST_ROW_COUNT]


def list_cases() -> list[ForecastCase]:
    """Return the cases of every data set that has enough rows for twice the training size."""
    cases: list[ForecastCase] = []
    for dataset_name, samples in datasets.load_datasets().items():
        for train_size in (SMALL_TRAIN_SIZE, LARGE_TRAIN_SIZE):
            if len(_list_nested_sizes(samples, train_size)) < 2:
                continue
            for model_name, draw_count in DRAW_COUNTS.items():
                if samples.classes or not MODELS[model_name].learner.requires_classes:
                    draws = range(draw_count)
                    cases.extend(ForecastCase(dataset_name, train_size, model_name, index) for index in draws)
            if samples.classes:
                combinations = product(OTHER_METRIC_MODEL_NAMES, OTHER_METRIC_NAMES)
                cases.extend(ForecastCase(dataset_name, train_size, model, 0, metric) for model, metric in combinations)
    return cases


def measure_baseline(case: ForecastCase, train: Samples, test: Samples, has_curve: bool = True) -> BaselineMeasurement:
    """Return the risk on `test` of the baseline that is tuned on `train` and, if `has_curve`, its learning curve."""
    scoring = Scoring(train, options=MetricOptions(case.metric_name))
    search = Search(scoring, MODELS[case.model_name], SearchOptions(seed=case.draw_index))
    unit = 1.0 if scoring.is_classification else float(scoring.target_scaler.scale) ** 2
    (baseline,) = search.evaluate_in_folds([[BASELINE]], search.folds)
    test_risk = unit * float(search.compute_test_risks([BASELINE], test)[BASELINE][baseline.grid_index])
    if not has_curve:
        return BaselineMeasurement(None, test_risk)
    curve = compute_learning_curve(search, baseline)
    return BaselineMeasurement(replace(curve, row_losses=unit * curve.row_losses.astype(np.float64)), test_risk)


def _compute_equivalent_risks(spectrum: np.ndarray, row_counts: np.ndarray) -> np.ndarray:
    """Return ridge's deterministic-equivalent risk at its best λ, (ratios, sizes), relative to the targets' variance.

    `spectrum`, (features,), sums to 1. With isotropic coefficients and each of `SIGNAL_TO_NOISE_RATIOS`, the best λ is
    1 / (n ratio). The risk is then κ / λ times the noise variance, where κ = λ + κ Σ s / (s + κ) / n, and the
    intercept multiplies it by 1 + 1 / n.
    """
    ratios = SIGNAL_TO_NOISE_RATIOS[:, None]
    ridges = 1 / (ratios * row_counts)
    kappas = ridges + 1 / row_counts  # an upper bound, from which Newton's method converges monotonically
    for _ in range(NEWTON_STEP_COUNT):
        shrinkages = spectrum / (spectrum + kappas[..., None])
        residuals = kappas - ridges - kappas * shrinkages.sum(-1) / row_counts
        derivatives = 1 - (shrinkages**2).sum(-1) / row_counts
        kappas -= residuals / derivatives
    noise_variances = 1 / (1 + ratios)
    return noise_variances * kappas / ridges * (1 + 1 / row_counts)


def forecast_theory_risks(train: Samples, curve: LearningCurve) -> np.ndarray:
    """Return the ridge theory's risks, (factors,), which daug does not use.

    They pass through the last point of `curve`, at the signal-to-noise ratio that explains that point best.
    """
    imputed_train = train.impute_missing_values()
    spectrum = np.linalg.svdvals(imputed_train.standardise_rows(imputed_train.values())) ** 2
    row_counts = np.append(curve.train_sizes[-1], curve.row_count * np.array(ROW_COUNT_FACTORS))
    relative_risks = _compute_equivalent_risks(spectrum / spectrum.sum(), row_counts)
    measured_risk = curve.row_losses[-1] @ curve.row_weights
    constant_model_risk = 1 - 1 / len(train.classes) if train.classes else train.y.var(0).mean()
    ratio_index = abs(relative_risks[:, 0] - measured_risk / constant_model_risk).argmin()
    return measured_risk * relative_risks[ratio_index, 1:] / relative_risks[ratio_index, 0]


def score_case(case: ForecastCase) -> dict[str, object]:
    """Return the row of forecasts.csv for `case`.

    A column of risks ends in its factor of the rows. A factor for which the data set is too small has no columns.
    """
    (train, *larger_train_sets), test = case.load_samples()
    measurement = measure_baseline(case, train, test)
    curve = measurement.curve
    assert curve is not None
    real_risks = [measurement.test_risk]
    real_risks.extend(measure_baseline(case, samples, test, has_curve=False).test_risk for samples in larger_train_sets)
    forecast = forecast_risks(curve)
    theory_risks = forecast_theory_risks(train, curve)
    row = datasets.describe_draw(case.dataset_name, case.draw_index)
    row |= {"size": case.train_size, "model": case.model_name}
    row["metric"] = case.metric_name or ("balanced_accuracy" if train.classes else "squared_error")
    for index, real_risk in enumerate(real_risks):
        factor = ROW_COUNT_FACTORS[index]
        row |= {
            f"real_{factor}": real_risk,
            f"forecast_{factor}": forecast.risks[index].risk,
            f"low_{factor}": forecast.risks[index].low,
            f"high_{factor}": forecast.risks[index].high,
            f"theory_{factor}": theory_risks[index],
            f"unchanged_{factor}": curve.row_losses[-1] @ curve.row_weights,
        }
    return row


def _scale_risks(results: pd.DataFrame, column: str) -> pd.Series:
    """Return the risks in `column` in points if they are bounded, and otherwise as 100 times their logarithm."""
    risks = results[column]
    return 100 * risks.where(~results.metric.isin(["brier", "squared_error"]), np.log(risks.clip(lower=MIN_RISK)))


def _summarise_forecasts(results: pd.DataFrame, factor: int) -> dict[str, object]:
    is_covered = results[f"real_{factor}"].between(results[f"low_{factor}"], results[f"high_{factor}"])
    half_widths = (_scale_risks(results, f"high_{factor}") - _scale_risks(results, f"low_{factor}")) / 2
    level_cells = {}
    change_cells = {}
    for method, label in METHOD_LABELS.items():
        current_errors = _scale_risks(results, f"{method}_1") - _scale_risks(results, "real_1")
        level_errors = _scale_risks(results, f"{method}_{factor}") - _scale_risks(results, f"real_{factor}")
        change_errors = level_errors - current_errors
        level_cells[f"Level: {label}"] = f"{level_errors.abs().mean():.1f}"
        change_cells[f"Change: {label}"] = f"{change_errors.abs().mean():.1f}"
    return {
        "Rows": f"{factor}×",
        "Cases": len(results),
        "Interval covers": f"{is_covered.mean():.1%}",
        "Median half width": f"{half_widths.median():.1f}",
        **level_cells,
        **change_cells,
    }


def build_forecast_table(results: pd.DataFrame) -> ReportTable:
    """Return the intervals' coverage and each method's errors, from the rows of forecasts.csv."""
    rows = []
    for (partition, metric_name), subset in results.groupby(["part", "metric"]):
        measured_columns = subset.dropna(axis="columns", how="all").columns
        for factor in ROW_COUNT_FACTORS[1:]:
            if f"real_{factor}" in measured_columns:
                measured = subset.dropna(subset=f"real_{factor}")
                rows.append({"Part": partition, "Metric": metric_name, **_summarise_forecasts(measured, factor)})
    caption = (
        "Mean absolute errors of the forecast risk (level) and of its change from the current rows, in points, or "
        "for squared error and the Brier score in 100 times their logarithm, which is about per cent."
    )
    return ReportTable("forecasts", pd.DataFrame(rows), caption)
