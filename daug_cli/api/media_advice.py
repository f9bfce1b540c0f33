"""The result of `compute_advice` for images and audio, and its inputs in memory."""

import html
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from PIL import Image
lazy from matplotlib.figure import Figure

from daug_cli.advise.policies.options import PolicyOptions
from daug_cli.advise.policies.search import PolicySearch
from daug_cli.api.advise import AdviceRequest, check_output_directory, compute_deadline
from daug_cli.api.policy_advice import LONG_SIDE_FACTOR, PolicyReport, compute_policy_report, select_rows
from daug_cli.core.errors import DaugError
from daug_cli.data.arrays import convert_inputs, infer_pixel_unit
from daug_cli.data.dataset import Kind, Samples, require_finite
from daug_cli.data.images import infer_shape
from daug_cli.data.splits.selection import plan_group_split, plan_random_split
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.targets import encode_targets
from daug_cli.evaluation.learners.base import Container
from daug_cli.evaluation.scoring import MetricOptions
from daug_cli.operations.audio_policy import WaveformTransform
from daug_cli.operations.pil_transform import ImageTransform
from daug_cli.report.policy_summary import list_operation_rows, list_policy_rows, summarise_policy_result
from daug_cli.report.policy_text import format_policy_advice
lazy from daug_cli.report.policy_figure import draw_policy_figure

MIN_SAMPLE_RATE = 1000
NEXT_STEP = "apply advice.build_transform() to each training sample"


class PolicyAdvice:
    """The result of `compute_advice` for images or audio. docs/policies.md describes the attributes."""

    def __init__(self, report: PolicyReport) -> None:
        result = report.result
        self._report = report
        self.verdict = result.advice.verdict
        self.reason = result.advice.reason
        self.gain = result.advice.gain.mean
        self.gain_low = result.advice.gain.low
        self.gain_high = result.advice.gain.high
        self.gain_unit = result.scoring.objective.gain_unit
        self.notes = report.notes
        self.policy = result.policy
        self.operations = pd.DataFrame(list_operation_rows(result))
        self.ranking = pd.DataFrame(list_policy_rows(result))
        self.metrics = pd.DataFrame.from_dict(self.to_dict()["metrics"], orient="index")

    def build_transform(self) -> Callable:
        """Return the best policy as a function of a PIL image or of a waveform, as policy.py does."""
        if self._report.sample_rate:
            return WaveformTransform(self.policy, self._report.sample_rate)
        return ImageTransform(self.policy, self._report.levels)

    def to_dict(self) -> dict[str, object]:
        """Return what `daug advise --json` prints, less the command and the directory."""
        return summarise_policy_result(self._report.result) | {"model": self._report.model_name, "notes": self.notes}

    def plot(self) -> Figure:
        """Return the figure of each operation's score beside examples."""
        return draw_policy_figure(self._report.result, self._report.title)

    def save(self, directory: str | Path) -> None:
        """Write the files of `daug advise` into `directory`, which must be new or empty."""
        check_output_directory(Path(directory))
        self._report.save(self.to_dict(), Path(directory))

    def __repr__(self) -> str:
        return "\n".join(format_policy_advice(self._report.result, self.notes, NEXT_STEP))

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'


def _is_image_sequence(X: Container) -> bool:
    """Return whether `X` is a list of PIL images."""
    return isinstance(X, list | tuple) and bool(X) and isinstance(X[0], Image.Image)


def _stack_images(images: Sequence[Image.Image], max_side: int) -> np.ndarray:
    """Return `images` at their most frequent size, reduced to `max_side`, as (rows, height, width[, 3])."""
    if deep_mode := next((image.mode for image in images if image.mode.startswith(("I", "F"))), None):
        raise DaugError(f"X has an image of mode {deep_mode}; give an array, or the directory of the files")
    height, width, channel_count = infer_shape(images, max_side)
    mode = "L" if channel_count == 1 else "RGB"
    return np.array([image.convert(mode).resize((width, height)) for image in images])


def _stack_clips(clips: Sequence[Container]) -> np.ndarray:
    """Return `clips`, each (frames,) or (channels, frames), as mono and padded to the longest, (rows, frames)."""
    arrays = [np.asarray(clip) for clip in clips]
    if any(
        clip.dtype.kind != "f" or clip.ndim not in (1, 2) or len(np.atleast_2d(clip)) > clip.shape[-1]
        for clip in arrays
    ):
        raise DaugError("with sample_rate, X is a list of clips; give each as floats, (frames,) or (channels, frames)")
    x = np.zeros((len(arrays), max(clip.shape[-1] for clip in arrays)), np.float32)
    for row, clip in zip(x, arrays, strict=True):
        row[: clip.shape[-1]] = np.atleast_2d(clip).mean(0)
    require_finite(x, "X")
    return x


def _load_rows(X: Container, rows: np.ndarray, labels: Samples, max_side: int) -> Samples:
    selected = [X[row] for row in rows]
    y = labels.y[rows]
    if labels.kind == "audio":
        return Samples(_stack_clips(selected), y, "audio", labels.classes, sample_rate=labels.sample_rate)
    if not _is_image_sequence(X) and len({np.shape(image) for image in selected}) > 1:
        raise DaugError("the arrays in X differ in shape; resize them, or give PIL images")
    pixels = _stack_images(selected, max_side) if _is_image_sequence(X) else np.array(selected)
    x = convert_inputs(pixels, "X", flatten=False)
    return Samples(x, y, "image", labels.classes, infer_pixel_unit(x))


def _compute_memory_report(
    X: Container,
    y: Container,
    groups: Container,
    sample_rate: int | None,
    options: PolicyOptions,
    metric: MetricOptions,
) -> PolicyReport:
    deadline = compute_deadline(options.effective_time_limit)
    for name, values in (("y", y), ("groups", y if groups is None else groups)):
        if np.shape(values)[:1] != (len(X),):
            raise DaugError(f"X has {len(X):,} rows and {name} has the shape {np.shape(values)}; give one for each row")
    if sample_rate is not None and not MIN_SAMPLE_RATE <= sample_rate == int(sample_rate):
        raise DaugError(f"sample_rate={sample_rate}; give a whole number of hertz, at least {MIN_SAMPLE_RATE:,}")
    if pd.isna(np.asarray(y)).any():
        raise DaugError("y has a missing value; give a label for every row")
    kind: Kind = "audio" if sample_rate else "image"
    if kind == "image" and not _is_image_sequence(X) and (isinstance(X, pd.DataFrame) or np.ndim(X[0]) < 2):
        raise DaugError("X is neither images nor audio; give images, clips with sample_rate=, or a model for tables")
    classes, (class_indices,) = encode_targets([np.asarray(y)], "classification")
    labels = Samples(np.zeros((len(X), 0)), class_indices, kind, classes, sample_rate=sample_rate and int(sample_rate))
    plan = plan_random_split(len(X), "no groups are given")
    if groups is not None:
        plan = plan_group_split("groups", pd.factorize(pd.Series(groups))[0], "as asked")
    rows = select_rows(labels, None, options.seed)
    search = PolicySearch(options, kind, deadline)
    train = _load_rows(X, rows, labels, round(LONG_SIDE_FACTOR * search.required_size))
    result = search.run(train, plan.take(rows), metric)
    return PolicyReport(result, options.model_name, "X", len(X), sample_rate=labels.sample_rate)


def compute_media_advice(
    X: Container,
    y: Container,
    groups: Container,
    split: Literal["auto", "random"],
    sample_rate: int | None,
    options: PolicyOptions,
    metric: MetricOptions,
) -> PolicyAdvice:
    """Return the advice on images, on clips at `sample_rate`, or on a path, for which `groups` is a pattern."""
    if not isinstance(X, str | os.PathLike):
        return PolicyAdvice(_compute_memory_report(X, y, groups, sample_rate, options, metric))
    if y is not None or sample_rate or not isinstance(groups, str | None):
        raise DaugError(f"{X} has its own labels and rate; omit y and sample_rate, and give groups as a pattern")
    request = AdviceRequest(
        path=Path(X).expanduser(),
        read_options=ReadOptions(group=groups, split=split),
        seed=options.seed,
        model_name=options.model_name,
        backbone=options.backbone,
        image_size=options.size,
        metric_name=metric.name,
        positive_label=metric.positive_label,
        time_limit=options.time_limit,
    )
    return PolicyAdvice(compute_policy_report(request))
