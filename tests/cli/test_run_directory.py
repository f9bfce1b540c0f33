"""Run directories: their contents, and that completed cells are not lost, recomputed, or reused when stale."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock, Timeout

from daug_cli.data.gaussian import Gaussian
from daug_cli.experiment import store

SMALL_RUN = (
    "dataset.dim=10 dataset.rows=500 dataset.test_rows=100 budget.trials=3 sampling.draws=2000 plot.metrics=[risk]"
)
# As listed in docs/runs.md.
DOCUMENTED_RIDGE_COLUMNS = [
    "dataset",
    "features",
    "augment",
    "estimator",
    "n",
    "p",
    "aspect_ratio",
    "ridge",
    "alpha",
    "copies",
    "risk",
    "risk_se",
    "bias",
    "variance",
    "alignment",
    "chi",
]
# Runs daug, and raises FAULT_SIGNAL just before the rename that commits write number FAULT_WRITE_NUMBER.
# The writes of cells and of results.csv are counted, from 1.
FAULT_INJECTION_SCRIPT = """
import os, pathlib, signal

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background process inherits SIG_IGN
original_replace = pathlib.Path.replace
write_count = 0

def replace_or_raise_signal(self, target):
    global write_count
    if target.parent.name == ".cells" or target.name == "results.csv":
        write_count += 1
    if write_count == int(os.environ["FAULT_WRITE_NUMBER"]):
        signal.raise_signal(int(os.environ["FAULT_SIGNAL"]))
    return original_replace(self, target)

pathlib.Path.replace = replace_or_raise_signal
import daug_cli.__main__
"""


def run_subprocess(command, python_arguments=("-m", "daug_cli"), **options):
    arguments = [sys.executable, *python_arguments, *command.split()]
    return subprocess.run(arguments, capture_output=True, text=True, **options)


def read_metadata(run_directory):
    return json.loads(Path(run_directory, "run.json").read_text())


def test_run_writes_documented_files_and_report_reproduces_them(run_command):
    result = run_command("run +exp=mnist_inpainting dataset=digits grid.ridge=[1e-3,0.1] grid.aspect_ratio=[0.01,1,2]")
    (run_directory,) = Path("outputs").iterdir()
    assert run_directory.name.startswith("mnist_inpainting-")
    assert result.out.endswith(f"Saved in {run_directory}\n")
    assert "skipped aspect_ratio=0.01" in result.out
    assert "against simulation" in result.out
    expected_names = {"results.csv", "config.yaml", "run.json", "arrays.npz", "risk_table.md", "risk_table.tex"}
    for figure_name in ("risk", "heat_map", "reconstructions"):
        expected_names |= {f"{figure_name}.png", f"{figure_name}.pdf"}
    assert {path.name for path in run_directory.glob("[!.]*")} >= expected_names
    table = pd.read_csv(run_directory / "results.csv")
    assert list(table.columns[: len(DOCUMENTED_RIDGE_COLUMNS)]) == DOCUMENTED_RIDGE_COLUMNS
    assert set(table.p) == {60}
    assert set(table.n) == {30, 60}

    figure_path = run_directory / "risk.png"
    expected_figure = figure_path.read_bytes()
    figure_path.unlink()
    assert run_command(f"report {run_directory}").out == result.out
    assert figure_path.read_bytes() == expected_figure


def test_report_is_written_under_lock_after_results_are_saved(run_command, monkeypatch):
    def check_run_directory(results, run_directory):
        assert read_metadata(run_directory)["finished"]
        with pytest.raises(Timeout):
            FileLock(run_directory / ".cells/.lock").acquire(blocking=False)
        return ["checked"]

    monkeypatch.setenv("DAUG_DEBUG", "1")
    monkeypatch.setattr("daug_cli.api.run.write_report", check_run_directory)
    assert run_command(f"run {SMALL_RUN} out=run").out == "checked\nSaved in run\n"


def test_seed_determines_results(run_experiment):
    table = run_experiment(f"{SMALL_RUN} grid.copies=[2] seed=1")
    same_seed_table = run_experiment(f"{SMALL_RUN} grid.copies=[2] seed=1")
    other_seed_table = run_experiment(f"{SMALL_RUN} grid.copies=[2] seed=2")
    assert table.equals(same_seed_table)
    assert (table.risk != other_seed_table.risk).all()


def test_results_of_another_run_are_not_overwritten(run_experiment, run_failing_command, monkeypatch):
    run_directory = run_experiment(SMALL_RUN).attrs["run_directory"]
    expected_results = (run_directory / "results.csv").read_bytes()
    command = f"run {SMALL_RUN} out={run_directory}"

    assert "different config" in run_failing_command(f"{command} seed=1")
    with FileLock(run_directory / ".cells/.lock"):
        assert "another run is using" in run_failing_command(command)
    with monkeypatch.context() as patch:
        original_load = Gaussian.load
        patch.setattr(Gaussian, "load", lambda self, data_dir, seed: original_load(self, data_dir, seed + 1))
        assert "data that has changed" in run_failing_command(command)
    monkeypatch.setattr(store, "compute_code_digest", lambda: "edited")
    assert "other versions" in run_failing_command(command)
    assert (run_directory / "results.csv").read_bytes() == expected_results


def test_directory_with_other_files_is_not_modified(run_failing_command):
    Path("results.csv").write_text("user data")
    assert "other files" in run_failing_command(f"run {SMALL_RUN} out=.")
    assert Path("results.csv").read_text() == "user data"


@pytest.mark.parametrize(
    ("fault_signal", "write_number", "expected_exit_status"),
    [(signal.SIGKILL, 1, -9), (signal.SIGKILL, 6, -9), (signal.SIGKILL, 10, -9), (signal.SIGINT, 4, 130)],
)
@pytest.mark.usefixtures("unrendered_plots")
def test_interrupted_run_resumes(run_experiment, run_command, fault_signal, write_number, expected_exit_status):
    reference_directory = run_experiment(SMALL_RUN).attrs["run_directory"]
    command = f"run {SMALL_RUN} out=run"
    environment = os.environ | {"FAULT_WRITE_NUMBER": str(write_number), "FAULT_SIGNAL": str(fault_signal.value)}
    process = run_subprocess(command, ("-c", FAULT_INJECTION_SCRIPT), env=environment)
    assert process.returncode == expected_exit_status
    assert "Traceback" not in process.stderr
    assert not Path("run/results.csv").exists()

    assert run_command(command).code == 0
    assert read_metadata("run")["reused_cells"] == write_number - 1
    assert Path("run/results.csv").read_bytes() == (reference_directory / "results.csv").read_bytes()
    assert not list(Path("run").rglob(".partial*"))


@pytest.mark.usefixtures("unrendered_plots")
def test_corrupt_and_stale_cells_are_recomputed(run_experiment, run_command, monkeypatch):
    run_directory = run_experiment(SMALL_RUN).attrs["run_directory"]
    command = f"run {SMALL_RUN} out={run_directory}"
    expected_results = (run_directory / "results.csv").read_bytes()
    cell_paths = sorted(run_directory.glob(".cells/*.npz"))
    cell_paths[0].write_bytes(cell_paths[0].read_bytes()[:100])
    cell_paths[1].write_bytes(b"")
    assert run_command(command).code == 0
    assert read_metadata(run_directory)["reused_cells"] == len(cell_paths) - 2
    assert (run_directory / "results.csv").read_bytes() == expected_results

    (run_directory / "run.json").write_text(json.dumps(read_metadata(run_directory) | {"finished": False}))
    monkeypatch.setattr(store, "compute_code_digest", lambda: "edited")
    assert run_command(command).code == 0
    assert read_metadata(run_directory)["reused_cells"] == 0


@pytest.mark.usefixtures("unrendered_plots")
def test_run_resumes_after_exceeding_file_size_limit(run_experiment, run_command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    command = f"run {SMALL_RUN} out=run"
    process = run_subprocess(command, preexec_fn=limit_file_size)
    assert process.returncode == 1
    assert "results.csv: File too large" in process.stderr
    assert "Traceback" not in process.stderr
    assert not Path("run/results.csv").exists()
    assert "not finished" in run_command("report run").code

    assert run_command(command).code == 0
    metadata = read_metadata("run")
    assert metadata["reused_cells"] == len(metadata["seconds"])
    assert pd.read_csv("run/results.csv").equals(run_experiment(SMALL_RUN))


def test_unwritable_output_directory_is_named_in_error(run_failing_command):
    Path("read_only").mkdir(0o555)
    # The root user ignores permissions, but cannot create a directory in /proc.
    output_directory = "/proc/daug" if os.access("read_only", os.W_OK) else "read_only/run"
    assert output_directory in run_failing_command(f"run {SMALL_RUN} out={output_directory}")


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
@pytest.mark.usefixtures("unrendered_plots")
def test_sweep_continues_after_failed_job(run_experiment, run_command, launcher):
    # Without `out`, the launcher's workers must agree on the default directory.
    process = run_subprocess(f"run {SMALL_RUN} hydra/launcher={launcher} grid.ridge=1e-3,-1,0.1 -m")
    (sweep_directory,) = Path("outputs").iterdir()
    assert process.returncode == 1
    assert "Traceback" not in process.stderr
    assert "Failed jobs:\n  job 1 " in process.stderr
    assert "grid.ridge=-1 should be" in process.stderr
    assert process.stderr.endswith(f"1 failed; to finish only those, run again with out={sweep_directory}\n")

    assert "job 1 is not finished" in run_command(f"report {sweep_directory}").out
    merged_table = pd.read_csv(sweep_directory / "results.csv")
    assert set(merged_table.job) == {"grid.ridge=0.001", "grid.ridge=0.1"}
    expected_risks = list(run_experiment(f"{SMALL_RUN} grid.ridge=0.1").risk)
    assert list(merged_table.risk[merged_table.ridge == 0.1]) == pytest.approx(expected_risks, rel=1e-9)

    result = run_command(f"run {SMALL_RUN} out={sweep_directory} grid.ridge=1e-3,1,0.1 -m")
    assert result.code == 0
    assert result.out.endswith(f"Saved in {sweep_directory}\n")
    assert not list(sweep_directory.glob("*/.failure"))
    reused_counts = [read_metadata(sweep_directory / str(job_number))["reused_cells"] for job_number in range(3)]
    assert [count > 0 for count in reused_counts] == [True, False, True]


@pytest.mark.parametrize(
    ("debug", "expected_code"), [("", "daug: error: out of memory; use fewer rows, features or copies"), ("1", 1)]
)
def test_error_in_sweep_report_sets_exit_code(run_command, monkeypatch, debug, expected_code):
    def fail_on_sweep_directory(results, directory):
        if directory == Path("sweep"):
            raise MemoryError
        return []

    monkeypatch.setenv("DAUG_DEBUG", debug)
    monkeypatch.setattr("daug_cli.api.run.write_report", fail_on_sweep_directory)
    result = run_command(f"run -m {SMALL_RUN} estimator=equivalent augment=none out=sweep")
    assert result.code == expected_code
    assert ("Traceback" in result.err) == bool(debug)


def test_report_rejects_missing_corrupt_and_newer_runs(run_experiment, run_failing_command):
    assert "no finished run" in run_failing_command("report nonexistent")
    run_directory = run_experiment(SMALL_RUN).attrs["run_directory"]
    results_path = run_directory / "results.csv"
    results_path.write_text(results_path.read_text()[:500])
    assert "damaged" in run_failing_command(f"report {run_directory}")
    (run_directory / "run.json").write_text('{"format_version": 99}')
    assert "newer daug" in run_failing_command(f"report {run_directory}")
