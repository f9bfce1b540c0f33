"""Execution of a validated job: compute the cells that its directory lacks, and save the results."""

import platform
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
import yaml

from daug_cli.core.errors import DaugError
from daug_cli.core.files import write_text
from daug_cli.core.progress import log_message, track_items
from daug_cli.core.version import __version__
from daug_cli.data.dataset import DataUnavailableError
from daug_cli.experiment import results, store
from daug_cli.experiment.config import Job, Part
from daug_cli.experiment.results import RunMetadata
from daug_cli.experiment.row_types import collect_row_types
from daug_cli.experiment.store import CompletedCell
from daug_cli.result_rows import Record
from daug_cli.study import Cell, Outcome, Study

RECORDED_LIBRARIES = ("numpy", "scipy", "torch", "scikit-learn", "pandas", "hydra-core")


def compute_settings_digest(job: Job) -> str:
    """Return the digest that identifies `job` in a run directory."""
    return store.compute_digest({name: part.settings for name, part in job.parts.items()})


def execute_job(job: Job, run_directory: Path, previous_metadata: RunMetadata | None) -> None:
    """Compute the missing cells of `job`, and save its results in `run_directory`.

    The caller holds `store.lock_run_directory`, which yields `previous_metadata`. A finished run is repeated only with
    the same versions and data, and remains readable until its results are replaced.
    """
    metadata = _build_initial_metadata(job)
    if previous_metadata and previous_metadata.get("finished"):
        if previous_metadata["versions"] != metadata["versions"]:
            raise DaugError(f"{run_directory} contains results from other versions of the code; choose another out")
        expected_fingerprints = previous_metadata["data"]
    else:
        expected_fingerprints = {}
        results.save_metadata(metadata, run_directory)
        write_text(run_directory / "config.yaml", yaml.safe_dump(job.config, sort_keys=False, allow_unicode=True))

    try:
        runner = _JobRunner(job, run_directory, metadata, expected_fingerprints)
        runner.run_parts()
        results.save_results(runner.rows, runner.arrays, metadata, run_directory)
    except KeyboardInterrupt:
        log_message(f"To continue, run the same command with out={run_directory}")
        raise
    if metadata["reused_cells"]:
        log_message(f"{metadata['reused_cells']} of {len(metadata['seconds'])} cells were already done")


def _build_initial_metadata(job: Job) -> RunMetadata:
    variants = [variant for part in job.parts.values() for variant in part.study.variants]
    swept_columns = [column for variant in variants for column in variant.swept]
    return RunMetadata(
        format_version=results.FORMAT_VERSION,
        finished=False,
        overrides=job.overrides,
        settings=compute_settings_digest(job),
        versions=_collect_versions(job),
        swept=list(dict.fromkeys(swept_columns)),
        data={},
        not_run={},
        notes=[],
        seconds={},
        reused_cells=0,
    )


def _collect_versions(job: Job) -> dict[str, str]:
    """Return the version of everything that determines the results, apart from the settings and the data."""
    versions = {
        "daug": __version__,
        "code": store.compute_code_digest(),
        "plugins": _compute_plugin_digest(job),
        "python": platform.python_version(),
    }
    return versions | {library: version(library) for library in RECORDED_LIBRARIES}


def _compute_plugin_digest(job: Job) -> str:
    """Return the digest of the files that define the job's third-party components, or "" if there are none."""
    module_names = {
        type(component).__module__ for part in job.parts.values() for component in part.study.list_components()
    }
    sources = []
    for module_name in sorted(module_names):
        if module_name.startswith("daug_cli."):
            continue
        source_path = vars(sys.modules[module_name]).get("__file__")  # a built-in module has no file
        if source_path:
            sources.append(Path(source_path).read_bytes())
    return store.compute_digest(sources) if sources else ""


class _JobRunner:
    """Accumulates the rows and arrays of a job's parts, and updates `metadata` in place.

    `expected_fingerprints` maps each part of a previously finished run to the fingerprint of its data.
    """

    def __init__(
        self, job: Job, run_directory: Path, metadata: RunMetadata, expected_fingerprints: Mapping[str, str]
    ) -> None:
        self.job = job
        self.run_directory = run_directory
        self.metadata = metadata
        self.expected_fingerprints = expected_fingerprints
        self.rows: list[Record] = []
        self.arrays: dict[str, np.ndarray] = {}

    def run_parts(self) -> None:
        """Run every part whose data is available, and mark `metadata` as finished."""
        for part_name, part in self.job.parts.items():
            try:
                self._record_fingerprint(part_name, part.study)
            except DataUnavailableError as error:
                if self._is_part_required(part_name):
                    raise
                self.metadata["not_run"][part.study.names["dataset"]] = str(error)
                log_message(f"{part_name} is not run: {error}")
                continue
            self._run_part(part_name, part)
        self.metadata["finished"] = True
        self.metadata["rows"] = len(self.rows)
        self.metadata["row_types"] = collect_row_types(self.rows)

    def _record_fingerprint(self, part_name: str, study: Study) -> None:
        """Load the part's data, and raise DaugError if it differs from the data of the finished run."""
        fingerprint = study.fingerprint
        if self.expected_fingerprints.get(part_name, fingerprint) != fingerprint:
            raise DaugError(f"{self.run_directory} contains results for data that has changed; choose another out")
        self.metadata["data"][part_name] = fingerprint

    def _is_part_required(self, part_name: str) -> bool:
        """Return whether skipping the part would discard finished results, or leave the job with no results."""
        if part_name in self.expected_fingerprints:
            return True
        is_last_part = part_name == list(self.job.parts)[-1]
        return is_last_part and not self.metadata["data"]

    def _run_part(self, part_name: str, part: Part) -> None:
        study = part.study
        default_columns: Record = {"seed": study.seed, "part": part_name, "caveat": study.data.caveat}
        for outcome in self._iterate_outcomes(part_name, part):
            for row in outcome.rows:
                missing_columns = {column: value for column, value in default_columns.items() if column not in row}
                self.rows.append({"dataset": study.names["dataset"]} | row | missing_columns)
            for array_name, array in outcome.arrays.items():
                self.arrays[f"{part_name}/{array_name}".lstrip("/")] = array
            self._add_notes(outcome.notes)
        self._add_notes(study.data.notes)
        self.metadata["device"] = study.device_used
        study.release_data()

    def _iterate_outcomes(self, part_name: str, part: Part) -> Iterator[Outcome]:
        """Yield the outcome of each cell of the part, from the cache if it is there."""
        part_digest = store.compute_digest(part.settings, self.metadata["versions"], self.metadata["data"][part_name])
        for cell in track_items(part.study.cells(), part_name or "run"):
            cell_path = store.get_cell_path(self.run_directory, part_digest, cell.name)
            completed_cell = store.load_cell(cell_path)
            if completed_cell is None:
                completed_cell = _compute_and_save_cell(cell, cell_path)
            else:
                self.metadata["reused_cells"] += 1
            cell_label = f"{part_name} {cell.name}".strip()
            self.metadata["seconds"][cell_label] = completed_cell.duration_seconds
            yield completed_cell.outcome

    def _add_notes(self, notes: Iterable[str]) -> None:
        new_notes = [note for note in notes if note not in self.metadata["notes"]]
        self.metadata["notes"].extend(new_notes)


def _compute_and_save_cell(cell: Cell, cell_path: Path) -> CompletedCell:
    checkpoint_directory = cell_path.with_suffix(".scratch")
    start_time = time.monotonic()
    outcome = cell.compute(checkpoint_directory)
    duration_seconds = round(time.monotonic() - start_time, 3)
    store.save_cell(cell_path, outcome, duration_seconds)
    shutil.rmtree(checkpoint_directory, ignore_errors=True)
    return CompletedCell(outcome, duration_seconds)
