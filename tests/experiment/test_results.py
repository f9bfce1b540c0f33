"""Saving and loading of results, and the type that each loaded row gets."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daug_cli.core.errors import DaugError
from daug_cli.experiment.plot_settings import PlotSettings
from daug_cli.experiment.results import load_results, merge_sweep, save_results
from daug_cli.experiment.row_types import collect_row_types, resolve_row_types

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "format_1"


def save_run(name, records, arrays=None, overrides=()):
    run_directory = Path(name)
    run_directory.mkdir(parents=True)
    (run_directory / "config.yaml").write_text("plot: {kind: curves, metrics: [risk]}")
    metadata = {
        "format_version": 1,
        "finished": True,
        "overrides": list(overrides),
        "swept": [],
        "notes": [],
        "not_run": {},
        "rows": len(records),
        "row_types": collect_row_types(records),
    }
    save_results(records, arrays or {}, metadata, run_directory)
    return run_directory


def test_run_saves_row_types_in_metadata_only(run_experiment):
    table = run_experiment("dataset.dim=4 dataset.rows=100 dataset.test_rows=20 budget.trials=2 grid.aspect_ratio=[1]")
    metadata = json.loads((table.attrs["run_directory"] / "run.json").read_text())
    assert metadata["format_version"] == 1
    assert metadata["row_types"] == {"equivalent": "ridge", "monte_carlo": "ridge"}
    assert "row_type" not in table


@pytest.mark.parametrize(
    "records",
    [
        [{"estimator": "plugin", "risk": 1.0}],
        [{"estimator": "plugin", "row_type": "unknown"}],
        [{"estimator": "plugin", "row_type": "ridge"}, {"estimator": "plugin"}],
        [{"estimator": "plugin", "row_type": "ridge"}, {"estimator": "plugin", "row_type": "energy"}],
        [{"row_type": "ridge"}],
    ],
)
def test_estimator_without_one_known_type_is_not_collected(records):
    assert collect_row_types(records) == {}


def test_saved_type_takes_precedence_over_columns():
    records = [
        {"estimator": "=typed", "row_type": "classifier", "risk": 1.0},
        {"estimator": "plugin", "risk": 2.0},
        {"estimator": "plugin", "row_count": 3},
    ]
    results = load_results(save_run("run", records))
    assert results.row_types.tolist() == ["classifier", "ridge", None]
    assert results.select_rows("ridge").to_dict("records") == [{"estimator": "plugin", "risk": 2.0}]
    assert results.select_rows("energy").empty


@pytest.mark.parametrize(
    ("record", "expected_type"),
    [
        ({"risk": 0.0}, "ridge"),
        ({"diverged": 0}, "classifier"),
        ({"kl": 0.1}, "energy"),
        ({"distance_to_nearest": 0.1}, "gallery"),
        ({"kl": 0.1, "risk": 0.1}, "ridge"),
        ({"risk": np.nan}, None),
        ({"accuracy": 0.5}, None),
    ],
)
def test_untyped_row_gets_type_of_its_marker_column(record, expected_type):
    assert resolve_row_types(pd.DataFrame([record]), {}).tolist() == [expected_type]


@pytest.mark.parametrize(
    ("name", "expected_type"), [("ridge", "ridge"), ("inpainting", "ridge"), ("classifier", "classifier")]
)
def test_rows_of_run_without_saved_types_are_typed(name, expected_type):
    results = load_results(FORMAT_1_DIRECTORY / name)
    assert set(results.row_types) == {expected_type}
    assert results.plot == PlotSettings(kind="curves", metrics=["risk", "bias", "variance"])


def test_sweep_keeps_row_types_of_each_job():
    save_run("sweep/0", [{"estimator": "monte_carlo", "row_type": "energy", "x": 1}], overrides=["seed=0"])
    shutil.copytree(FORMAT_1_DIRECTORY / "ridge", "sweep/1")
    results = merge_sweep(Path("sweep"))
    assert results.row_types.tolist() == ["energy"] + ["ridge"] * 8
    assert results.select_rows("energy").job.tolist() == ["seed=0"]


@pytest.mark.parametrize(
    ("seeds", "expected_labels"),
    [((0, 1, 2), ["seed=0", "seed=1", "seed=2"]), ((0, 0, 1), ["2 seed=0", "9 seed=0", "10 seed=1"])],
)
def test_sweep_labels_jobs_by_varying_overrides(seeds, expected_labels):
    for job_name, seed in zip(("2", "9", "10"), seeds, strict=True):
        overrides = ["dataset=digits", f"seed={seed}", f"out={job_name}"]
        save_run(f"sweep/{job_name}", [{"x": 1}], {"part/figure/values": np.zeros(1)}, overrides)
    Path("sweep/3").mkdir()
    results = merge_sweep(Path("sweep"))
    assert results.table.job.tolist() == expected_labels
    assert list(results.select_arrays("figure")) == [f"{label} part" for label in expected_labels]
    assert results.notes == ["job 3 is not finished, and is left out"]


def test_formula_text_is_escaped_and_restored():
    texts = ["=1+1", "'quoted", "-x", "-1", "NA"]
    run_directory = save_run("run", [{"dataset": text} for text in texts])
    assert (run_directory / "results.csv").read_text().split() == ["dataset", "'=1+1", "''quoted", "'-x", "-1", "NA"]
    assert load_results(run_directory).table.dataset.tolist() == texts


@pytest.mark.parametrize("config_text", ["", "seed: 0", "plot: {kind: curves}"])
def test_config_without_plot_settings_is_rejected(config_text):
    run_directory = save_run("run", [{"x": 1}])
    (run_directory / "config.yaml").write_text(config_text)
    with pytest.raises(DaugError, match=r"config\.yaml lacks plot\.kind or plot\.metrics"):
        load_results(run_directory)
