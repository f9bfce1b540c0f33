"""The workflows of `daug run` and `daug report`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from daug_cli.experiment.config import Job
from daug_cli.experiment.plot_settings import parse_plot_overrides
from daug_cli.experiment.results import load_results, merge_sweep, save_table
from daug_cli.experiment.runner import compute_settings_digest, execute_job
from daug_cli.experiment.store import lock_run_directory
from daug_cli.report import write_report


@dataclass(frozen=True)
class RunReport:
    """The directory that contains a run's results, figures and tables, and the lines that summarise them."""

    directory: Path
    lines: list[str]


def run_job(job: Job, output_directory: Path) -> RunReport:
    """Run or resume `job` in `output_directory`, and write its figures and tables.

    The results are saved first, so that an error in a figure cannot lose them. The report is built from the saved
    files, so that `regenerate_report` reproduces it exactly.
    """
    with lock_run_directory(output_directory, compute_settings_digest(job)) as previous_metadata:
        execute_job(job, output_directory, previous_metadata)
        lines = write_report(load_results(output_directory), output_directory)
    return RunReport(output_directory, lines)


def regenerate_report(directory: Path, overrides: Sequence[str] = ()) -> RunReport:
    """Write the figures and tables of the finished run in `directory`, or merge and report the jobs of a sweep.

    `overrides`, such as `plot.width=3.4`, apply to this report only.
    """
    plot_overrides = parse_plot_overrides(overrides)
    if (directory / "run.json").exists():
        results = load_results(directory, plot_overrides)
    else:
        results = merge_sweep(directory, plot_overrides)
        save_table(results.table, directory / "results.csv")
    return RunReport(directory, write_report(results, directory))
