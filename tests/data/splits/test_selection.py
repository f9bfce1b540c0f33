"""The split that is selected for a table: by group, forward in time, or at random."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import open_data
from experiments.advice_study.dependence import generate_series, generate_subjects


def plan_split(table, **options):
    table.to_csv("in.csv", index=False)
    return open_data(Path("in.csv"), ReadOptions(target="y", **options)).plan_split()


@pytest.fixture
def visits():
    """Several rows for each `patient_id`."""
    train, _ = generate_subjects(np.random.default_rng(0), False)
    return train


@pytest.fixture
def series():
    """One row for each `date`, with an autocorrelated target."""
    train, _ = generate_series(np.random.default_rng(0), False)
    return train


@pytest.mark.parametrize("column", ["patient_id", "PatientID", "subject", "userid", "Patient No.", "unit"])
def test_repeating_id_selects_group_split(visits, column):
    plan = plan_split(visits.rename(columns={"patient_id": column}))
    assert plan.kind == "group"
    assert plan.column == column
    assert np.array_equal(pd.factorize(plan.groups)[0], pd.factorize(visits.patient_id)[0])


def test_clustered_id_takes_precedence_over_other_ids_and_dates(visits):
    row_indices = np.arange(len(visits))
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(row_indices, "D")
    assert plan_split(visits.assign(nurse_id=row_indices % 11, date=dates)).column == "patient_id"


@pytest.mark.parametrize(
    "ids",
    [np.arange(100) % 2, np.arange(100) % 9, np.arange(100).clip(30), np.arange(100)],
    ids=["two values", "nine values", "one dominant value", "distinct values"],
)
def test_few_dominant_or_distinct_ids_select_random_split(ids):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=100), "gender_id": ids, "y": rng.normal(size=100)})
    assert plan_split(table).kind == "random"


@pytest.mark.parametrize(
    ("frequency", "date_format"), [("M", "%b %Y"), ("M", "%m/%Y"), ("Q", "%YQ%q"), ("Q", "Q%q %Y")]
)
def test_months_and_quarters_select_time_split(series, frequency, date_format):
    periods = pd.period_range("1990", periods=100, freq=frequency).strftime(date_format)
    table = series[:100].assign(date=periods).rename(columns={"date": "when"})
    assert plan_split(table.sample(frac=1, random_state=0)).kind == "time"


@pytest.mark.parametrize(("has_smooth_effect", "expected_kind"), [(False, "group"), (True, "random")])
def test_integer_column_is_an_id_unless_its_effect_is_smooth(has_smooth_effect, expected_kind):
    rng = np.random.default_rng(0)
    levels = np.repeat(np.arange(25), 5)
    effects = np.sin(np.arange(25) / 4) if has_smooth_effect else rng.normal(size=25)
    table = pd.DataFrame({"a": rng.normal(size=125), "chick": levels, "y": effects[levels] + rng.normal(0, 0.2, 125)})
    assert plan_split(table).kind == expected_kind


def test_table_sorted_by_target_selects_random_split():
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(8, size=200), "D")
    table = pd.DataFrame({"a": rng.normal(size=200), "date": dates, "y": np.sort(rng.normal(size=200))})
    assert plan_split(table).kind == "random"


def test_options_override_selected_split(visits, series):
    assert plan_split(visits, split="random").kind == "random"
    assert plan_split(visits, time="x0").kind == "time"
    assert plan_split(series, group="date").kind == "group"
