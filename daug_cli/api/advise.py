"""The workflow of `daug advise`."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from daug_cli.advise.analysis import Analysis, analyse_result
from daug_cli.advise.estimator_data import FileData
from daug_cli.advise.models import load_estimator, resolve_model
from daug_cli.advise.policies.options import PolicyOptions, check_policy_arguments
from daug_cli.advise.search import SearchOptions
from daug_cli.advise.selection import search_candidates
from daug_cli.api.data_request import DataRequest
from daug_cli.augment.standard import REFERENCE_RATE
from daug_cli.core.errors import DaugError
from daug_cli.core.files import write_text
from daug_cli.core.progress import log_message
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.arrays import read_arrays
from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import subsample_stratified
from daug_cli.data.split_plan import SplitPlan
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import UserData, is_table_path, open_data
from daug_cli.evaluation.scoring import MetricOptions, Scoring
from daug_cli.features.summaries import MAX_IMAGE_SIDE
from daug_cli.report.advice_summary import list_search_notes, summarise_entry
from daug_cli.rules.inference import infer_rules
from daug_cli.rules.summary import describe_rules
lazy from daug_cli.report.advice import save_advice_figure

MAX_ROW_COUNT = 20_000
MAX_VALUE_COUNT = 40_000_000
MAX_INPUT_COUNT = 5000
MAX_CLASS_COUNT = 200


@dataclass(frozen=True, kw_only=True)
class AdviceRequest(DataRequest):
    """The arguments of `daug advise`."""

    model_name: str = "ridge"  # or module:function, for a user's estimator
    backbone: str | None = None
    image_size: int | None = None
    metric_name: str | None = None
    positive_label: str | None = None
    time_limit: float | None = None  # in seconds
    test_path: Path | None = None
    sample_size: int | None = None
    logs_split: bool = False  # whether to log the split before the search

    def __post_init__(self) -> None:
        check_policy_arguments(self.model_name, self.backbone, self.image_size)

    @property
    def policy_options(self) -> PolicyOptions:
        """The options for a model of `POLICY_MODEL_NAMES`."""
        return PolicyOptions(
            model_name=self.model_name,
            backbone=self.backbone,
            size=self.image_size,
            time_limit=self.time_limit,
            seed=self.seed,
        )


@dataclass(frozen=True, eq=False)
class AdviceResult:
    """The advice on a user's data."""

    analysis: Analysis
    source_name: str
    total_row_count: int  # of the training data, of which the search may have used a sample
    notes: list[str]


def select_default_model(path: Path, options: ReadOptions, has_plugins: bool = False) -> str:
    """Return `probe` for labelled images or clips, and `ridge` for other data or to evaluate plugin schemes."""
    if has_plugins or is_table_path(path) or not path.exists():
        return "ridge"
    if path.is_dir():
        return "probe"
    train = read_arrays(path, None if options.target is None else str(options.target), options.task).train
    is_supported = train.kind == "image" and train.x.shape[3] in (1, 3) and len(train.classes) > 1
    return "probe" if is_supported else "ridge"


def _check_row_count(row_count: int, sample_size: int) -> None:
    limit = min(MAX_ROW_COUNT, MAX_VALUE_COUNT // max(sample_size, 1))
    if row_count > limit:
        raise DaugError(
            f"advise takes {limit:,} rows of this size and there are {row_count:,}; add --sample {limit // 4}"
        )


def _check_size(sample_size: int | None, row_count: int, input_count: int) -> None:
    if input_count > MAX_INPUT_COUNT:
        raise DaugError(f"advise takes {MAX_INPUT_COUNT:,} inputs and there are {input_count:,}; remove some columns")
    _check_row_count(min(row_count, sample_size or row_count), input_count)


def check_sample_size(train: Samples, sample_size: int | None = None) -> None:
    """Raise `DaugError` if `train`, or `sample_size` of its rows, exceeds a limit of `advise`."""
    _check_size(sample_size, len(train), train.x.shape[1] if train.kind == "table" else 1)
    if len(train.classes) > MAX_CLASS_COUNT:
        raise DaugError(
            f"advise takes {MAX_CLASS_COUNT} classes and there are {len(train.classes):,}; check the target"
        )
    _check_row_count(min(len(train), sample_size or len(train)), train.x[0].size)


def compute_deadline(time_limit: float | None) -> float:
    """Return the value of `time.monotonic` after `time_limit` seconds, or infinity for None."""
    if time_limit is None:
        return math.inf
    if not time_limit > 0:
        raise DaugError(f"the time limit is {time_limit}; give a positive number of seconds")
    return time.monotonic() + time_limit


def _select_rows(user_data: UserData, request: AdviceRequest) -> tuple[Samples, SplitPlan]:
    train = user_data.data.train
    check_sample_size(train, request.sample_size)
    plan = user_data.plan_split()
    if request.sample_size and request.sample_size < len(train):
        rows = subsample_stratified(train.strata, request.sample_size, create_numpy_rng(request.seed, "sample"))
        return train.take(rows), plan.take(rows)
    return train, plan


def compute_file_advice(request: AdviceRequest) -> AdviceResult:
    """Read the data of `request`, evaluate the candidates, and return the advice. No file is written."""
    deadline = compute_deadline(request.time_limit)
    request.catalog.check_plugins()
    model = resolve_model(load_estimator(request.model_name) if ":" in request.model_name else request.model_name)
    check_size = partial(_check_size, request.sample_size)
    user_data = open_data(
        request.path, request.read_options, request.test_path, MAX_IMAGE_SIDE, REFERENCE_RATE, check_size=check_size
    )
    data = user_data.data
    train, plan = _select_rows(user_data, request)
    request.check_rule_options(train.kind)
    scoring = Scoring(train, plan, MetricOptions(request.metric_name, request.positive_label))
    estimator_data = None
    if train.kind == "table":
        rules = infer_rules(data.train, request.rule_options, check_names=True)
        log_message("\n".join(describe_rules(rules)))
        estimator_data = FileData(train, model.learner.takes_categories) if model.learner.takes_original_rows else None
    if request.logs_split:
        log_message(scoring.plan.format_description())
    options = SearchOptions(request.rule_options, request.seed, request.catalog, estimator_data, deadline)
    analysis = analyse_result(search_candidates(scoring, model, options), data.test if request.test_path else None)
    notes = [*data.notes, *list_search_notes(analysis)]
    if len(train) < len(data.train):
        notes.append(f"this advice is for {len(train):,} of the {len(data.train):,} rows; more rows usually gain less")
    return AdviceResult(analysis, data.caveat, len(data.train), notes)


def check_output_directory(directory: Path) -> None:
    """Raise an error, before any work, unless `directory` is new or empty and can be written."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise DaugError(f"{directory} already holds something; choose a new --out")
    existing_ancestor = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    TemporaryFile(dir=existing_ancestor).close()


def save_advice(analysis: Analysis, summary: Mapping[str, object], title: str, directory: Path) -> None:
    """Save `summary` with the whole ranking as advice.json in `directory`, and only then draw the figure."""
    directory.mkdir(parents=True, exist_ok=True)
    ranking = [summarise_entry(entry) for entry in analysis.result.advice.ranking]
    write_text(directory / "advice.json", json.dumps({**summary, "ranking": ranking}, indent=2) + "\n")
    save_advice_figure(analysis, title, directory)
