"""The workflow of `daug advise` for images and audio, whose result is a policy."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from daug_cli.advise.policies.options import PolicyOptions
from daug_cli.advise.policies.search import PolicyResult, PolicySearch
from daug_cli.api.advise import MAX_CLASS_COUNT, AdviceRequest, compute_deadline
from daug_cli.core.errors import DaugError
from daug_cli.core.files import write_text
from daug_cli.core.progress import log_message
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.audio import find_usual_rate
from daug_cli.data.dataset import Samples
from daug_cli.data.directories import MediaDirectory, open_directory
from daug_cli.data.images import ImageScale, Levels
from daug_cli.data.sampling import subsample_stratified
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.user import UserData, check_options, describe_user_data, is_table_path, open_data
from daug_cli.evaluation.scoring import MetricOptions
from daug_cli.operations.export import format_audio_script, format_image_script
from daug_cli.operations.policy import format_policy
lazy from daug_cli.report.policy_figure import save_policy_figure

DEFAULT_SAMPLE_SIZE = 1000
MAX_SAMPLE_SIZE = 5000
MAX_TEST_ROW_COUNT = 2000
MAX_SAMPLE_RATE = 16_000  # that of speech encoders; the operations' filters lie below half of it
LONG_SIDE_FACTOR = 1.6  # a photograph's longer side over the model's input, before its central crop


@dataclass(frozen=True, eq=False)
class PolicyReport:
    """A result with what is known about its data."""

    result: PolicyResult
    model_name: str
    source_name: str
    total_row_count: int  # of the training data, of which the search may have used a sample
    reader_notes: tuple[str, ...] = ()
    levels: dict[str, Levels] = field(default_factory=dict)  # of the image modes of over 8 bits
    sample_rate: int | None = None  # of the user's clips

    @property
    def notes(self) -> list[str]:
        """The notes of the reader and of the search."""
        row_count = len(self.result.scoring.samples)
        notes = [*self.reader_notes, *self.result.notes]
        if row_count < self.total_row_count:
            notes.append(
                f"this advice is for {row_count:,} of the {self.total_row_count:,} rows (--sample); "
                "more rows usually gain less"
            )
        return notes

    @property
    def title(self) -> str:
        """The title of the figure."""
        return f"{self.source_name}, {len(self.result.scoring.samples):,} rows, {self.model_name}"

    def format_script(self) -> str:
        """Return the source of policy.py."""
        if self.sample_rate:
            return format_audio_script(self.result.policy, self.sample_rate)
        return format_image_script(self.result.policy, self.levels)

    def save(self, summary: Mapping[str, object], directory: Path) -> None:
        """Save advice.json, policy.yaml and policy.py in `directory`, and only then draw the figure."""
        directory.mkdir(parents=True, exist_ok=True)
        write_text(directory / "advice.json", json.dumps(summary, indent=2) + "\n")
        write_text(directory / "policy.yaml", format_policy(self.result.policy))
        write_text(directory / "policy.py", self.format_script())
        save_policy_figure(self.result, self.title, directory)


def select_rows(labels: Samples, sample_size: int | None, seed: int) -> np.ndarray:
    """Return the indices of a stratified sample of at most `sample_size` rows, after checking the limits."""
    if not labels.classes:
        raise DaugError("a policy needs class labels and these targets are numbers; use --model ridge")
    if len(labels.classes) > MAX_CLASS_COUNT:
        raise DaugError(f"advise takes {MAX_CLASS_COUNT} classes and there are {len(labels.classes):,}; merge some")
    row_count = min(len(labels), sample_size or DEFAULT_SAMPLE_SIZE)
    if row_count > MAX_SAMPLE_SIZE:
        raise DaugError(f"a policy is evaluated on at most {MAX_SAMPLE_SIZE:,} rows, not {row_count:,}; lower --sample")
    return subsample_stratified(labels.y, row_count, create_numpy_rng(seed, "sample"))


def _select_test_rows(labels: np.ndarray, seed: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the indices of at most `MAX_TEST_ROW_COUNT` of the test `labels`, and a note if some are left out."""
    if len(labels) <= MAX_TEST_ROW_COUNT:
        return np.arange(len(labels)), ()
    rows = subsample_stratified(labels, MAX_TEST_ROW_COUNT, create_numpy_rng(seed, "test sample"))
    return rows, (f"the test scores are for {len(rows):,} of the {len(labels):,} test rows",)


def _build_search(request: AdviceRequest, labels: Samples, deadline: float) -> PolicySearch:
    request.check_rule_options(labels.kind)
    return PolicySearch(request.policy_options, labels.kind, deadline)


def _run_search(
    search: PolicySearch, request: AdviceRequest, train: Samples, plan: SplitPlan, test: Samples | None
) -> PolicyResult:
    if request.logs_split:
        log_message(plan.format_description())
    return search.run(train, plan, MetricOptions(request.metric_name, request.positive_label), test)


def _advise_on_directory(request: AdviceRequest, directory: MediaDirectory, deadline: float) -> PolicyReport:
    """Only the sampled files are decoded, at the largest resolution that the search needs."""
    train_rows = select_rows(directory.labels, request.sample_size, request.seed)
    test_names = [name for _, name in directory.test] if request.test_path else []
    test_rows, notes = _select_test_rows(np.array(test_names), request.seed)
    search = _build_search(request, directory.labels, deadline)
    sampled = directory.take_files(train_rows, test_rows)
    sample_rate = find_usual_rate(sampled.train_paths) if directory.kind == "audio" else None
    max_side = round(LONG_SIDE_FACTOR * search.required_size)
    data, scale = sampled.load_samples(max_side, sample_rate and min(sample_rate, MAX_SAMPLE_RATE))
    user_data = describe_user_data(request.path, UserData(data, request.read_options, directory=sampled))
    data = user_data.data
    return PolicyReport(
        result=_run_search(search, request, data.train, user_data.plan_split(), data.test),
        model_name=request.policy_options.model_name,
        source_name=data.caveat,
        total_row_count=len(directory.train),
        reader_notes=(*data.notes, *notes),
        levels=scale.levels if isinstance(scale, ImageScale) else {},
        sample_rate=sample_rate,
    )


def _advise_on_arrays(request: AdviceRequest, deadline: float) -> PolicyReport:
    user_data = open_data(request.path, request.read_options, request.test_path)
    data = user_data.data
    if data.train.kind != "image":
        raise _build_table_error(request.policy_options)
    rows = select_rows(data.train, request.sample_size, request.seed)
    test = None
    notes: tuple[str, ...] = ()
    if request.test_path and data.test:
        test_rows, notes = _select_test_rows(data.test.y, request.seed)
        test = data.test.take(test_rows)
    search = _build_search(request, data.train, deadline)
    result = _run_search(search, request, data.train.take(rows), user_data.plan_split().take(rows), test)
    return PolicyReport(result, request.policy_options.model_name, data.caveat, len(data.train), (*data.notes, *notes))


def _build_table_error(options: PolicyOptions) -> DaugError:
    return DaugError(
        f"the model {options.model_name} is for images and audio, not a table; choose another, such as mlp"
    )


def compute_policy_report(request: AdviceRequest) -> PolicyReport:
    """Read the images or clips of `request`, and return the advice. No file is written, except the feature cache."""
    deadline = compute_deadline(request.policy_options.effective_time_limit)
    check_options(request.path, request.read_options, request.test_path)
    if is_table_path(request.path):
        raise _build_table_error(request.policy_options)
    if request.catalog.plugin_names:
        raise DaugError("plugin schemes are not part of a policy; omit --config-dir, or use --model ridge")
    if request.path.is_dir():
        return _advise_on_directory(request, open_directory(request.path, request.test_path), deadline)
    return _advise_on_arrays(request, deadline)
