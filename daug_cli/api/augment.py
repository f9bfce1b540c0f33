"""The workflows of `daug augment`: for a table or arrays, and for a directory of images or audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from daug_cli.api.data_request import DataRequest
from daug_cli.api.new_files import NewFiles
from daug_cli.api.table_output import check_output_format, write_rows
from daug_cli.augment.generator import Context, NewRows, count_balancing_rows, select_anchors
from daug_cli.augment.protocol import Augmenter
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.device import resolve_device
from daug_cli.core.errors import DaugError
from daug_cli.core.files import write_output
from daug_cli.core.memory import require_memory
from daug_cli.core.progress import log_message
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Kind, Samples
from daug_cli.data.directories import MANIFEST_NAME, MediaDirectory, open_directory
from daug_cli.data.user import UserData, check_options, describe_task, open_data
from daug_cli.rules.inference import infer_rules
from daug_cli.rules.rule_set import RuleSet
from daug_cli.scheme_catalog import format_assignments
lazy from daug_cli.api.media_output import write_directory
lazy from daug_cli.operations.policy import load_policy

# The memory for one new row, in bytes.
ROW_OVERHEAD_BYTES = 1000
TABLE_VALUE_BYTES = 130
ARRAY_VALUE_BYTES = 48
CLASSIFIER_ONLY_SETTINGS = ("amount", "allot")


@dataclass(frozen=True, kw_only=True)
class AugmentRequest(DataRequest):
    """The arguments of `daug augment`. It needs `row_count` or `balances_classes`."""

    output_path: Path
    row_count: int | None = None
    balances_classes: bool = False
    scheme_name: str | None = None
    assignments: Sequence[str] = ()  # settings of the scheme, each key=value
    policy_path: Path | None = None  # in place of a scheme
    reports_realism: bool = False
    overwrites: bool = False

    @property
    def report_path(self) -> Path:
        """The path of the figure of `--report`."""
        return self.output_path.with_name(f"{self.output_path.stem}-report.png")


@dataclass(frozen=True, eq=False)
class FileAugmentation:
    """The rows that were added to a table or to arrays."""

    request: AugmentRequest
    user_data: UserData
    scheme_name: str
    augmenter: Augmenter
    rules: RuleSet | None  # None unless the samples are a table
    new_rows: NewRows
    notes: list[str]


@dataclass(frozen=True, eq=False)
class DirectoryAugmentation:
    """The files that were added to a copy of a directory."""

    directory: MediaDirectory
    scheme_name: str
    new_files: NewFiles
    notes: list[str]


def _check_request(request: AugmentRequest) -> None:
    if not request.row_count and not request.balances_classes:
        raise DaugError("say how many rows to add with --rows N, or add --balance to even out the classes")
    source = request.path
    output = request.output_path
    is_nested = source.resolve().is_relative_to(output.resolve()) or output.resolve().is_relative_to(source.resolve())
    is_hard_link = output.exists() and source.exists() and output.samefile(source)
    if is_nested or is_hard_link:
        raise DaugError(f"writing {output} would change the input; choose another -o")
    if not output.resolve().parent.is_dir():
        raise DaugError(f"the directory {output.parent} does not exist; create it, or choose another -o")
    if output.is_dir():
        is_replaceable = (output / MANIFEST_NAME).exists() or not any(output.iterdir())
        if not (source.is_dir() and is_replaceable):
            raise DaugError(
                f"{output} is a directory that daug did not write, and is never replaced; choose another -o"
            )
    if (output.exists() or output.is_symlink()) and not request.overwrites:
        raise DaugError(f"{output} exists; choose another -o, or add --force to replace it")


def _build_augmenter(request: AugmentRequest, kind: Kind) -> tuple[str, Augmenter]:
    """Return the scheme's name and augmenter, after checking the options that depend on the `kind` of the data."""
    if kind != "table" and request.reports_realism:
        raise DaugError(f"--report is for tables and {request.path} holds {kind} data; leave it out")
    for assignment in request.assignments:
        if assignment.split("=")[0] in CLASSIFIER_ONLY_SETTINGS:
            raise DaugError(f"--set {assignment} has no effect here; use --rows and --balance")
    # PNL's blends suit tables, but would superimpose images or voices.
    name = request.scheme_name or ("pnl" if kind == "table" else "standard")
    assignments = request.assignments
    if request.policy_path:
        if assignments:
            raise DaugError(f"--set has no effect on a policy; edit {request.policy_path}")
        name = "policy"
        assignments = format_assignments({"steps": load_policy(request.policy_path)})
    augmenter = request.catalog.get_sample_augmenter(name, assignments)
    augmenter.check_sample_kind(name, kind)
    request.check_rule_options(kind)
    return name, augmenter


def count_new_rows(train: Samples, row_count: int | None, balances_classes: bool) -> int:
    """Return `row_count` or, if it is None, the number of rows that balance the classes of `train`."""
    if balances_classes and not train.classes:
        raise DaugError("--balance needs classes; leave it out, or add --task classification")
    new_row_count = row_count or count_balancing_rows(train)
    if not new_row_count:
        raise DaugError("the classes are already even; say how many rows to add with --rows")
    return new_row_count


def _select_anchors(train: Samples, request: AugmentRequest, value_bytes: int, rng: np.random.Generator) -> np.ndarray:
    row_count = count_new_rows(train, request.row_count, request.balances_classes)
    row_bytes = train.x[0].size * value_bytes + ROW_OVERHEAD_BYTES
    require_memory(row_count * row_bytes, f"making {row_count:,} rows", "lower --rows")
    return select_anchors(train, row_count, "balance" if request.balances_classes else "proportional", rng)


def augment_directory(request: AugmentRequest) -> DirectoryAugmentation:
    """Write a copy of the directory `request.path` with new images or clips."""
    _check_request(request)
    check_options(request.path, request.read_options)
    directory = open_directory(request.path)
    scheme_name, augmenter = _build_augmenter(request, directory.kind)
    log_message(f"{request.path}: {len(directory.train):,} {directory.kind} files\n{describe_task(directory.labels)}")
    anchors = _select_anchors(directory.labels, request, 0, create_numpy_rng(request.seed, "augment"))
    with write_output(request.output_path) as temporary_path:
        new_files = write_directory(directory, augmenter, anchors, request.seed, temporary_path)
    notes = list(directory.notes)
    if directory.test:
        notes.append(f"test files, which are copied and not augmented: {len(directory.test):,}")
    return DirectoryAugmentation(directory, scheme_name, new_files, notes)


def augment_file(request: AugmentRequest) -> FileAugmentation:
    """Write a copy of the table or arrays `request.path` with new rows."""
    _check_request(request)
    if request.reports_realism and request.report_path.exists() and not request.overwrites:
        raise DaugError(f"{request.report_path} exists; choose another -o, or add --force to replace it")
    user_data = open_data(request.path, request.read_options)
    check_output_format(user_data, request.path, request.output_path)
    train = user_data.data.train
    scheme_name, augmenter = _build_augmenter(request, train.kind)
    rng = create_numpy_rng(request.seed, "augment")
    anchors = _select_anchors(train, request, TABLE_VALUE_BYTES if user_data.table else ARRAY_VALUE_BYTES, rng)
    rules = infer_rules(train, request.rule_options, check_names=True) if train.kind == "table" else None
    context = Context(request.seed, "cpu" if rules else resolve_device("auto"), rules=rules)
    new_rows = fit_valid_rows(augmenter, train, context)(anchors, rng)
    with write_output(request.output_path) as temporary_path:
        write_rows(user_data, request.path, new_rows, temporary_path)
    notes = list(user_data.data.notes)
    if not train.classes:
        notes.append("the new targets are estimates; train on them, but test on real rows")
    return FileAugmentation(request, user_data, scheme_name, augmenter, rules, new_rows, notes)
