"""Evaluation of rows that are grouped or ordered in time."""

from pathlib import Path

import numpy as np
import pytest

from daug_cli.data.file import File
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import open_data
from daug_cli.evaluation.intervals import compute_block_means
from daug_cli.evaluation.scoring import Scoring
from daug_cli.evaluation.splits import HoldoutSplitter
from experiments.advice_study.dependence import generate_series, generate_subjects


def open_table(table):
    table.to_csv("in.csv", index=False)
    return open_data(Path("in.csv"), ReadOptions(target="y"))


def load_dataset(table):
    table.to_csv("in.csv", index=False)
    return File(path="in.csv", target="y").load(Path(), 0)


@pytest.mark.parametrize("is_classification", [False, True])
def test_dated_autocorrelated_rows_are_split_forward(is_classification):
    past, _ = generate_series(np.random.default_rng(0), is_classification)
    past = past.sample(frac=1, random_state=0)
    user_data = open_table(past)

    plan = user_data.plan_split()
    splits = list(Scoring(user_data.data.train, plan).validator.iterate_splits(seed=0))

    assert plan.kind == "time"
    assert plan.column == "date"
    assert len(splits) == 5
    for split in splits:
        assert past.date.iloc[split.train].max() < past.date.iloc[split.test].min()


@pytest.mark.parametrize("is_classification", [False, True])
def test_dated_rows_with_shuffled_targets_are_split_at_random(is_classification):
    past, _ = generate_series(np.random.default_rng(0), is_classification)
    past = past.sample(frac=1, random_state=0)
    past["y"] = np.random.default_rng(0).permutation(past.y)
    assert open_table(past).plan_split().kind == "random"


def test_run_holds_out_whole_groups(run_experiment):
    visits, _ = generate_subjects(np.random.default_rng(0), is_classification=True)

    split = HoldoutSplitter(load_dataset(visits)).sample_split(np.random.default_rng(0))
    results = run_experiment("dataset=file dataset.path=in.csv dataset.target=y augment=none estimator=classifier")

    assert set(visits.patient_id.iloc[split.train]).isdisjoint(visits.patient_id.iloc[split.test])
    assert results.accuracy.mean() < 0.65


def test_run_holds_out_the_latest_rows(run_experiment):
    past, _ = generate_series(np.random.default_rng(0), is_classification=False)

    data = load_dataset(past)
    results = run_experiment(
        "dataset=file dataset.path=in.csv dataset.target=y augment=none estimator=leave_one_out grid.aspect_ratio=[0.1]"
    )

    assert data.train.x[:, -1].max() < data.test.x[:, -1].min()  # the last feature is the date
    assert results.risk.notna().all()


def test_blocks_of_a_time_ordered_test_set_are_whole_periods():
    scores = np.repeat([0.0, 1, 1, 0, 1], 20)
    block_means = compute_block_means(scores, np.zeros(100), SplitPlan(np.arange(100), "time"))
    assert block_means == pytest.approx([0, 1, 1, 0, 1])
