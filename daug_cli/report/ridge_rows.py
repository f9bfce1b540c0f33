"""The queries on ridge rows that several reporters share, and the names of the ridge estimators."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from daug_cli.experiment.results import Results
from daug_cli.report.grouping import PROBLEM_COLUMNS, group_rows
from daug_cli.report.seeds import average_ridge_seeds, count_seeds
from daug_cli.result_rows import SMALL_POPULATION_WARNING

GRID_AXES = ("aspect_ratio", "ridge", "alpha", "copies")
THEORY_ESTIMATORS = ("equivalent_local", "equivalent_stratified", "equivalent")  # the most accurate first
ESTIMATOR_LABELS = {
    "equivalent": "paper's formula",
    "equivalent_stratified": "stratified theory",
    "equivalent_local": "per-sample theory",
    "monte_carlo": "simulation",
    "leave_one_out": "leave-one-out",
}


@dataclass(frozen=True)
class LowestRisk:
    """The row with one scheme's lowest risk at one aspect ratio."""

    row: pd.Series
    tuned_settings: dict[str, object]  # the values in `row` of the scheme's varying settings
    saved_fraction: float | None  # against no augmentation at its own best λ; None for `none`, or without it


def select_unmerged_ridge_rows(results: Results) -> pd.DataFrame:
    """Return the ridge rows whose risk is not NaN, without the columns that none of them fills."""
    rows = results.select_rows("ridge")
    if "risk" not in rows:
        return pd.DataFrame()
    return rows.dropna(subset="risk").dropna(axis=1, how="all")


def select_ridge_rows(results: Results) -> pd.DataFrame:
    """Return `select_unmerged_ridge_rows`, averaged over any seeds."""
    rows = select_unmerged_ridge_rows(results)
    return average_ridge_seeds(rows, [*PROBLEM_COLUMNS, "estimator", *list_grid_columns(rows, results.swept_columns)])


def list_population_notes(results: Results) -> list[str]:
    """Return the notes which say that a population is too small for the theory."""
    return [note for note in results.notes if SMALL_POPULATION_WARNING in note]


def list_grid_columns(rows: pd.DataFrame, swept_columns: Sequence[str]) -> list[str]:
    """Return the columns that identify a scheme's grid point within a problem."""
    return [column for column in ("augment", "n", *GRID_AXES, *swept_columns) if column in rows]


def select_estimator(rows: pd.DataFrame) -> str:
    """Return the most reliable estimator that has `rows`."""
    available_estimators = set(rows.estimator)
    for estimator in ("monte_carlo", *THEORY_ESTIMATORS, "leave_one_out"):
        if estimator in available_estimators:
            return estimator
    return rows.estimator.iloc[0]


def format_trial_counts(estimator_rows: pd.DataFrame) -> list[str]:
    """Return text such as `40 trials` and `mean of 3 seeds`, for those that apply to one estimator's rows."""
    counts = []
    if "trials" in estimator_rows and estimator_rows.trials.notna().all():
        counts.append(f"{estimator_rows.trials.min():.0f} trials")
    if count_seeds(estimator_rows) > 1:
        counts.append(f"mean of {count_seeds(estimator_rows)} seeds")
    return counts


def find_lowest_risks(rows: pd.DataFrame, swept_columns: Sequence[str]) -> Iterator[LowestRisk]:
    """Yield each scheme's lowest risk at each aspect ratio, in one estimator's `rows`."""
    baseline_risks = rows[rows.alpha == 0].groupby("aspect_ratio").risk.min()
    setting_columns = [column for column in ("ridge", "alpha", "copies", *swept_columns) if column in rows]
    for _, ratio_rows in group_rows(rows, ["aspect_ratio"]):
        for _, scheme_rows in group_rows(ratio_rows, ["augment"]):
            row = scheme_rows.loc[scheme_rows.risk.idxmin()]
            settings = {column: row[column] for column in setting_columns if scheme_rows[column].nunique() > 1}
            has_baseline = not baseline_risks.empty and row.augment != "none"
            yield LowestRisk(row, settings, 1 - row.risk / baseline_risks[row.aspect_ratio] if has_baseline else None)


def list_varying_axes(rows: pd.DataFrame, swept_columns: Sequence[str]) -> list[str]:
    """Return the grid axes and swept columns in which some scheme has several values, longest first."""
    axis_names = [name for name in (*GRID_AXES, *swept_columns) if name in rows]
    axis_lengths = rows.groupby("augment")[axis_names].nunique().max()
    return list(axis_lengths[axis_lengths > 1].sort_values(ascending=False, kind="stable").index)


def pair_with_simulation(rows: pd.DataFrame, estimator: str, swept_columns: Sequence[str]) -> pd.DataFrame:
    """Return the `monte_carlo` rows, with the risk of `estimator` at the same grid point as `predicted_risk`."""
    key_columns = [*rows.columns.intersection(["part", "seed"]), *list_grid_columns(rows, swept_columns)]
    predictions = rows[rows.estimator == estimator].rename(columns={"risk": "predicted_risk"})
    simulations = rows[rows.estimator == "monte_carlo"]
    return simulations.merge(predictions[[*key_columns, "predicted_risk"]], on=key_columns)
