"""The files of a finished run, and the `Results` that reporters read from one run or from the jobs of a sweep."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, TypedDict
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import yaml

from daug_cli.core.errors import DaugError
from daug_cli.core.files import write_atomically, write_text
from daug_cli.experiment.plot_settings import PlotSettings, validate_plot_settings
from daug_cli.experiment.row_types import resolve_row_types
from daug_cli.result_rows import ROW_TYPE_KEY, Record, RowType

FORMAT_VERSION = 1
# The documented first columns of results.csv, if it has the column `risk`, and if it has the column `accuracy`.
LEADING_RIDGE_COLUMNS = (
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
)
LEADING_CLASSIFIER_COLUMNS = ("dataset", "augment", "estimator", "model", "repeat", "accuracy", "balanced_accuracy")
TEXT_COLUMNS = ("dataset", "features", "augment", "estimator", "model", "task", "part", "job", "caveat", "reduced")
# The start of text that a spreadsheet would evaluate unless it follows an apostrophe, or that starts with one itself.
FORMULA_START_PATTERN = r"^(?=[=+@\t\r']|-\D)"


class RunMetadata(TypedDict):
    """The contents of run.json."""

    format_version: int
    finished: bool
    overrides: list[str]
    settings: str  # the digest of all parts' settings
    versions: dict[str, str]  # of the code, the plugins and the libraries
    swept: list[str]  # the columns of the scheme settings that were given as lists
    data: dict[str, str]  # the fingerprint of each part's data
    not_run: dict[str, str]  # the error message of each unavailable data set
    notes: list[str]
    seconds: dict[str, float]  # the duration of each cell
    reused_cells: int
    device: NotRequired[str]  # only in a finished run
    rows: NotRequired[int]  # the row count of results.csv, only in a finished run
    row_types: NotRequired[dict[str, RowType]]  # by estimator name, only in a finished run; see `resolve_row_types`


@dataclass(frozen=True)
class Results:
    """Everything that a report is built from."""

    table: pd.DataFrame  # results.csv
    row_types: pd.Series  # a `RowType` or None for each row of `table`
    arrays: dict[str, np.ndarray]  # named job/part/figure/array, without the job or the part if there is none
    plot: PlotSettings
    swept_columns: list[str]  # of the scheme settings that were given as lists
    notes: list[str]
    not_run: dict[str, str]  # the error message of each unavailable data set

    def select_rows(self, row_type: RowType) -> pd.DataFrame:
        """Return the rows of type `row_type`, without the columns that none of them fills."""
        return self.table[self.row_types == row_type].dropna(axis=1, how="all")

    def select_arrays(self, figure_name: str) -> dict[str, dict[str, np.ndarray]]:
        """Return a figure's arrays by name, for each part that has them. The key is the job and the part, or ""."""
        arrays_by_part: dict[str, dict[str, np.ndarray]] = {}
        for key, array in self.arrays.items():
            prefix, separator, array_name = f"/{key}".partition(f"/{figure_name}/")
            if separator:
                part_label = prefix.replace("/", " ").strip()
                arrays_by_part.setdefault(part_label, {})[array_name] = array
        return arrays_by_part


def build_results_table(records: list[Record]) -> pd.DataFrame:
    """Return the table of results.csv, with the documented columns first."""
    table = pd.DataFrame(records).drop(columns=ROW_TYPE_KEY, errors="ignore")
    columns: list[str] = []
    if "risk" in table:
        columns += LEADING_RIDGE_COLUMNS
    if "accuracy" in table:
        columns += LEADING_CLASSIFIER_COLUMNS
    columns.extend(table.columns)
    return table.reindex(columns=list(dict.fromkeys(columns)))


def save_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` as CSV, with an apostrophe before any text that a spreadsheet would evaluate."""
    with write_atomically(path) as temporary_path:
        escaped_table = table.replace(FORMULA_START_PATTERN, "'", regex=True)
        escaped_table.to_csv(temporary_path, index=False, float_format="%.10g")


def save_results(
    records: list[Record], arrays: Mapping[str, np.ndarray], metadata: RunMetadata, run_directory: Path
) -> None:
    """Write results.csv, arrays.npz and run.json. The last marks the run as finished, so it is written last."""
    save_table(build_results_table(records), run_directory / "results.csv")
    if arrays:
        with write_atomically(run_directory / "arrays.npz") as temporary_path:
            np.savez_compressed(temporary_path, **arrays)  # type: ignore[arg-type]
    save_metadata(metadata, run_directory)


def save_metadata(metadata: RunMetadata, run_directory: Path) -> None:
    """Write run.json."""
    write_text(run_directory / "run.json", json.dumps(metadata, indent=2, ensure_ascii=False) + "\n")


def load_metadata(run_directory: Path) -> RunMetadata:
    """Read run.json. Raise `DaugError` if it is corrupt or has a newer format."""
    path = run_directory / "run.json"
    try:
        metadata = json.loads(path.read_text(encoding="utf-8"))
        format_version = metadata["format_version"]
        is_newer_format = format_version > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise DaugError(f"{path} is damaged; restore it, or run again into a new directory") from error
    if is_newer_format:
        raise DaugError(f"{run_directory} was written by a newer daug (format {format_version}); upgrade daug")
    return metadata


def load_results(run_directory: Path, plot_overrides: Mapping[str, object] | None = None) -> Results:
    """Read a finished run, with any `plot_overrides`. Raise `DaugError` if it is unfinished or corrupt."""
    metadata = load_metadata(run_directory)
    remedy = f"run its command again with out={run_directory}"
    if not metadata["finished"]:
        raise DaugError(f"{run_directory} is not finished; {remedy}")
    try:
        table = _load_table(run_directory / "results.csv", expected_row_count=metadata["rows"])
        arrays = _load_arrays(run_directory / "arrays.npz")
        plot_settings = _load_plot_settings(run_directory / "config.yaml")
    except (ValueError, EOFError, BadZipFile, zlib.error, yaml.YAMLError) as error:
        raise DaugError(f"{run_directory} is damaged ({error}); {remedy}") from error
    return Results(
        table=table,
        row_types=resolve_row_types(table, metadata.get("row_types", {})),
        arrays=arrays,
        plot=validate_plot_settings({**plot_settings, **(plot_overrides or {})}),
        swept_columns=metadata["swept"],
        notes=metadata["notes"],
        not_run=metadata["not_run"],
    )


def _load_table(path: Path, expected_row_count: int) -> pd.DataFrame:
    """Read the file that `save_table` wrote. Only an empty field is a missing value."""
    table = pd.read_csv(path, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    if len(table) != expected_row_count:
        raise ValueError(f"{path.name} has {len(table)} rows, not {expected_row_count}")
    return table.replace("^'", "", regex=True)


def _load_arrays(path: Path) -> dict[str, np.ndarray]:
    if not path.exists():
        return {}
    with path.open("rb") as file:
        return dict(np.load(file))


def _load_plot_settings(config_path: Path) -> dict[str, object]:
    match yaml.safe_load(config_path.read_text(encoding="utf-8")):
        case {"plot": {"kind": _, "metrics": _} as settings}:
            return settings
    raise ValueError(f"{config_path.name} lacks plot.kind or plot.metrics")


def list_job_directories(sweep_directory: Path) -> list[Path]:
    """Return the subdirectories that contain a run.json, with numbered ones in numerical order."""
    job_directories = [path.parent for path in sweep_directory.glob("*/run.json")]
    return sorted(job_directories, key=lambda path: (len(path.name), path.name))


def merge_sweep(sweep_directory: Path, plot_overrides: Mapping[str, object] | None = None) -> Results:
    """Return the results of a sweep's finished jobs. The `job` column contains the overrides in which they differ."""
    finished_directories = [path for path in list_job_directories(sweep_directory) if load_metadata(path)["finished"]]
    if not finished_directories:
        raise DaugError(f"{sweep_directory} contains no finished run; give the directory that `daug run` printed")
    jobs = [load_results(path, plot_overrides) for path in finished_directories]

    tables = []
    arrays: dict[str, np.ndarray] = {}
    swept_columns = []
    notes = _describe_unfinished_jobs(sweep_directory, finished_directories)
    not_run: dict[str, str] = {}
    for label, job in zip(_build_job_labels(finished_directories), jobs, strict=True):
        tables.append(job.table.assign(job=label or None))
        arrays |= {f"{label}/{key}": array for key, array in job.arrays.items()}
        swept_columns += job.swept_columns
        notes += job.notes
        not_run |= job.not_run
    return Results(
        table=pd.concat(tables, ignore_index=True),
        row_types=pd.concat([job.row_types for job in jobs], ignore_index=True),
        arrays=arrays,
        plot=jobs[0].plot,
        swept_columns=list(dict.fromkeys(swept_columns)),
        notes=list(dict.fromkeys(notes)),
        not_run=not_run,
    )


def _describe_unfinished_jobs(sweep_directory: Path, finished_directories: Sequence[Path]) -> list[str]:
    # A job that failed before it wrote run.json has only a numbered directory.
    numbered_directories = {path for path in sweep_directory.glob("[0-9]*") if path.name.isdigit()}
    job_directories = numbered_directories.union(list_job_directories(sweep_directory))
    unfinished_directories = sorted(job_directories.difference(finished_directories))
    return [f"job {path.name} is not finished, and is left out" for path in unfinished_directories]


def _build_job_labels(job_directories: Sequence[Path]) -> list[str]:
    """Return each job's overrides that not all jobs share, after its directory name if they are not distinct."""
    override_lists = [load_metadata(path)["overrides"] for path in job_directories]
    shared_overrides = set(override_lists[0]).intersection(*override_lists)
    labels = []
    for overrides in override_lists:
        varying_overrides = [override for override in overrides if override not in shared_overrides]
        labels.append(" ".join(override for override in varying_overrides if not override.startswith("out=")))
    if len(set(labels)) == len(labels):
        return labels
    return [f"{path.name} {label}".strip() for path, label in zip(job_directories, labels, strict=True)]
