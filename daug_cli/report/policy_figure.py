"""The figure of advice on a policy: each operation's score, beside examples on the user's own samples."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from daug_cli.advise.policies.search import PolicyResult
from daug_cli.augment.policy import apply_policy
from daug_cli.core.seeds import create_torch_rng
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.operations.policy import Policy
from daug_cli.report.advice_text import format_verdict_title
from daug_cli.report.policy_summary import describe_effect
from daug_cli.report.style import STYLE, Plot, set_figure_title
from daug_cli.training.small_cnn import compute_log_mel_spectrograms, resize_images

EXAMPLE_COUNT = 7
TILE_SIDE = 64
TILE_GAP = 3
TILE_INCHES = 0.5
SCORE_PANEL_INCHES = 4.6
TITLE_INCHES = 1.1
SPECTROGRAM_RANGE = 14  # of the log power that is shown, below the loudest point
EFFECT_STYLES = {"helps": ("#0072B2", "o"), "unclear": ("#777777", "s"), "harms": ("#D55E00", "X")}


def _select_examples(samples: Samples) -> Samples:
    """Return one sample of each class in turn."""
    order = np.argsort(samples.y, stable=True)
    ranks_in_class = np.arange(len(order)) - np.searchsorted(samples.y[order], samples.y[order])
    return samples.take(order[np.argsort(ranks_in_class, stable=True)][:EXAMPLE_COUNT])


def _build_tiles(samples: Samples, policies: list[Policy]) -> np.ndarray:
    """Return RGB tiles, (policies, samples, height, width, 3), of images or of spectrograms on one colour scale."""
    media_format = MediaFormat.from_samples(samples)
    originals = media_format.load_batch(_select_examples(samples))
    rows = []
    for policy in policies:
        batch = apply_policy(originals, policy, media_format, create_torch_rng("examples", policy))
        if samples.kind == "audio":
            batch = compute_log_mel_spectrograms(batch, media_format.sample_rate).flip(2)
        aspect_ratio = np.clip(batch.shape[3] / batch.shape[2], 0.5, 2) if samples.kind == "image" else 1
        rows.append(resize_images(batch, TILE_SIDE, round(TILE_SIDE * aspect_ratio)).permute(0, 2, 3, 1).numpy())
    tiles = np.array(rows)
    if samples.kind == "audio":
        levels = 1 + (tiles - tiles[0].max((1, 2, 3), keepdims=True)) / SPECTROGRAM_RANGE
        return matplotlib.colormaps["magma"](levels[..., 0].clip(0, 1))[..., :3]
    return np.broadcast_to(tiles.clip(0, 1), (*tiles.shape[:4], 3))


def _draw_tiles(axes: Axes, tiles: np.ndarray, title: str) -> None:
    padding = [(0, 0), (0, 0), (TILE_GAP, TILE_GAP), (TILE_GAP, TILE_GAP), (0, 0)]
    mosaic = np.vstack([np.hstack(row) for row in np.pad(tiles, padding, constant_values=1)])
    axes.imshow(mosaic, extent=(0, 1, len(tiles) - 0.5, -0.5), aspect="auto")
    axes.set_title(title)
    axes.set_axis_off()


def _draw_scores(axes: Axes, result: PolicyResult, names: list[str]) -> None:
    """Draw the scores of the operations `names` from the second row on."""
    axes.axvline(0, color="#333333", linewidth=0.8)
    for effect, (colour, marker) in EFFECT_STYLES.items():
        indices = [
            index for index, name in enumerate(names) if describe_effect(result.operation_scores[name]) == effect
        ]
        scores = [result.operation_scores[names[index]] for index in indices]
        means = [score.mean for score in scores]
        errors = [[score.mean - score.low for score in scores], [score.high - score.mean for score in scores]]
        rows = np.add(indices, 1)
        axes.errorbar(means, rows, xerr=errors, fmt=marker, color=colour, markersize=5, elinewidth=1, label=effect)
    axes.legend(loc="upper left", ncols=3, columnspacing=0.8, handletextpad=0.2, frameon=True, edgecolor="none")
    used_names = {step["operation"] for step in result.policy}
    labels = [f"{name} *" if name in used_names else name for name in names]
    axes.set_yticks(range(len(names) + 2), ["original", *labels, "the policy (*)"])
    axes.set(title="Score for a linear readout, with 95% interval", xlabel="% of held-out log loss saved")


def draw_policy_figure(result: PolicyResult, title: str) -> Figure:
    """Return the figure, with a row for the originals, one for each operation, and one for the best policy."""
    names = sorted(result.operation_scores, key=lambda name: -result.operation_scores[name].mean)
    single_steps = [[{"operation": name, "probability": 1.0, "strength": 1.0}] for name in names]
    tiles = _build_tiles(result.examples, [[], *single_steps, result.policy])
    row_count, column_count, height, width, _ = tiles.shape
    tile_panel_inches = TILE_INCHES * column_count * width / height
    with matplotlib.rc_context(STYLE):
        figure = Figure(
            (SCORE_PANEL_INCHES + tile_panel_inches, TILE_INCHES * row_count + TITLE_INCHES), layout="constrained"
        )
        width_ratios = [SCORE_PANEL_INCHES - 1.5, tile_panel_inches]  # the labels take the rest
        score_axes, tile_axes = figure.subplots(1, 2, sharey=True, width_ratios=width_ratios)
        _draw_scores(score_axes, result, names)
        _draw_tiles(tile_axes, tiles, "Examples" if result.examples.kind == "image" else "Examples, as spectrograms")
        set_figure_title(figure, format_verdict_title(title, result.advice))
    return figure


def save_policy_figure(result: PolicyResult, title: str, output_directory: Path) -> None:
    """Save the figure as advice.png and advice.pdf."""
    with matplotlib.rc_context(STYLE):
        Plot("advice", draw_policy_figure(result, title)).save(output_directory)
