"""`plot.kind=claims`: where the ridge paper's claims hold, for each part, scheme setting and aspect ratio."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.figure import Figure
from scipy.interpolate import CubicSpline

from daug_cli.experiment.results import Results
from daug_cli.report.display_names import format_display_setting, format_display_title, format_method_name
from daug_cli.report.grouping import group_by_problem, group_rows
from daug_cli.report.labels import get_axis_label
from daug_cli.report.log_axis import create_plain_formatter
from daug_cli.report.page import add_panel_letters, count_fitting_columns, create_wrapped_panels
from daug_cli.report.ridge_rows import ESTIMATOR_LABELS, list_varying_axes, select_ridge_rows
from daug_cli.report.style import DIVERGING_COLOUR_MAP, Plot, format_numbered_name, set_figure_title
from daug_cli.report.tables import ReportTable

MAX_CLAIMED_RIDGE = 1  # without a limit the first claim fails everywhere, since copies then only shrink the signal
BIAS_RIDGE = 0.01  # as in figure 2
MIN_TUNED_GAIN = 1  # in per cent, as is the next
MAX_FLAT_BIAS_INCREASE = 5
INTERPOLATION_POINT_COUNT = 1000
COLOUR_LIMIT = 100
CHECK_CAPTION = "Cells of the map of claims, by theory and by simulation. All values are in per cent."


@dataclass(frozen=True)
class Claim:
    """A claim, the quantity that decides it, and the condition on that."""

    statement: str
    quantity: str
    holds: Callable[[pd.DataFrame], pd.DataFrame]
    colour_map: str = DIVERGING_COLOUR_MAP


CLAIMS = {
    "smallest_gain": Claim(
        f"Augmentation helps at every λ ≤ {MAX_CLAIMED_RIDGE}", "smallest gain", lambda gain: gain > 0
    ),
    "tuned_gain": Claim(
        f"It beats tuned ridge by over {MIN_TUNED_GAIN}%", "gain with λ tuned", lambda gain: gain > MIN_TUNED_GAIN
    ),
    "bias_increase": Claim(
        f"Bias rises by under {MAX_FLAT_BIAS_INCREASE}% at λ = {BIAS_RIDGE}",
        "rise in bias",
        lambda increase: increase < MAX_FLAT_BIAS_INCREASE,
        f"{DIVERGING_COLOUR_MAP}_r",
    ),
}


def report_claims(results: Results) -> Iterator[Plot | ReportTable | str]:
    """Yield the map of the parts that have no simulation, and a table that checks the theory in the others."""
    if results.plot.kind != "claims":
        return
    for index, (title, rows) in enumerate(group_by_problem(select_ridge_rows(results), ignored_columns=["part"])):
        cells = _compute_cells(rows.assign(part=rows.get("part", "")), results.swept_columns)
        if cells.empty:
            yield f"The map of claims needs augment=[none,SCHEME], and a grid.ridge with {BIAS_RIDGE} and more values."
            continue
        is_check = cells.groupby("part").estimator.transform("nunique") > 1
        map_cells = cells if is_check.all() else cells[~is_check]
        map_cells = map_cells[map_cells.estimator == map_cells.estimator.iloc[0]]
        for column, claim in CLAIMS.items():
            values = map_cells[column]
            yield (
                f"{claim.statement} in {claim.holds(values).sum()} of {len(values)} cells; "
                f"the {claim.quantity} is {values.min():+.1f}% to {values.max():+.1f}%"
            )
        yield Plot(format_numbered_name("claims", index), _draw_map(title, map_cells, rows))
        if is_check.any():
            yield ReportTable(
                format_numbered_name("claims_table", index), _build_checks(cells[is_check]), CHECK_CAPTION, True
            )


def _find_tuned_risk(path: pd.DataFrame) -> float:
    """Return the minimum of a spline through the risks of `path`, which is indexed by ascending λ."""
    log_ridges = np.log(path.index)
    points = np.linspace(log_ridges[0], log_ridges[-1], INTERPOLATION_POINT_COUNT)
    return float(np.exp(CubicSpline(log_ridges, np.log(path.risk))(points).min()))


def _compute_cells(rows: pd.DataFrame, swept_columns: Sequence[str]) -> pd.DataFrame:
    """Return the quantities of `CLAIMS`, in per cent, for each part, estimator, aspect ratio and method."""
    setting_columns = [axis for axis in list_varying_axes(rows, swept_columns) if axis not in ("ridge", "aspect_ratio")]
    cells = []
    for key, group in group_rows(rows, ["part", "estimator", "aspect_ratio"]):
        baseline = group[group.augment == "none"].set_index("ridge").sort_index()
        if len(baseline) < 2 or BIAS_RIDGE not in baseline.index or "bias" not in baseline:
            continue
        for settings, method_rows in group_rows(group[group.augment != "none"], ["augment", *setting_columns]):
            path = method_rows.set_index("ridge").sort_index()
            scheme = str(settings.pop("augment"))
            cell = {
                "scheme": format_method_name(scheme),
                "settings": ", ".join(format_display_setting(*setting) for setting in settings.items()),
                "smallest_gain": 100 * (1 - path.risk / baseline.risk).loc[:MAX_CLAIMED_RIDGE].min(),
                "tuned_gain": 100 * (1 - _find_tuned_risk(path) / _find_tuned_risk(baseline)),
                "bias_increase": 100 * (path.bias / baseline.bias - 1)[BIAS_RIDGE],
            }
            cells.append(key | cell)
    return pd.DataFrame(cells)


def _build_checks(cells: pd.DataFrame) -> pd.DataFrame:
    ratios = cells.aspect_ratio.map(lambda ratio: format_display_setting("aspect_ratio", ratio))
    columns = {
        "cell": cells.part + ": " + cells.scheme + ", " + (cells.settings + ", " + ratios).str.lstrip(", "),
        "estimator": cells.estimator.map(lambda name: ESTIMATOR_LABELS.get(name, name)),
    }
    columns |= {claim.quantity: cells[column].map("{:+z.1f}".format) for column, claim in CLAIMS.items()}
    return pd.DataFrame(columns).sort_values("cell", kind="stable")


def _draw_map(title: str, cells: pd.DataFrame, rows: pd.DataFrame) -> Figure:
    """Draw a panel for each claim, with a row for each part, and a column for each method and aspect ratio."""
    has_one_scheme = cells.scheme.nunique() == 1
    cells = cells.assign(method=cells.settings if has_one_scheme else cells.scheme + "\n" + cells.settings)
    figure, panels = create_wrapped_panels(len(CLAIMS), 1, max(1.9, 0.85 + 0.15 * cells.part.nunique()))
    columns = pd.MultiIndex.from_product([cells.method.unique(), np.unique(cells.aspect_ratio)])
    for axes, (column, claim) in zip(panels, CLAIMS.items(), strict=True):
        values = cells.pivot_table(column, "part", ["method", "aspect_ratio"])
        _draw_panel(figure, axes, values.reindex(index=cells.part.unique(), columns=columns), claim)
    panels[-1].set_xlabel(get_axis_label("aspect_ratio"))
    add_panel_letters(panels)
    details = [format_display_setting("p", int(rows.p.iloc[0])), ESTIMATOR_LABELS.get(cells.estimator.iloc[0], "")]
    if has_one_scheme:
        details.insert(0, cells.scheme.iloc[0].lower())
    set_figure_title(
        figure, f"{format_display_title(title)}: {', '.join(details)}. A dot marks each cell where the claim holds."
    )
    return figure


def _draw_panel(figure: Figure, axes: Axes, values: pd.DataFrame, claim: Claim) -> None:
    norm: Normalize = SymLogNorm(1, vmin=-COLOUR_LIMIT, vmax=COLOUR_LIMIT)
    image = axes.imshow(values, claim.colour_map, norm, aspect="auto")
    row_indices, column_indices = np.nonzero(claim.holds(values))
    axes.plot(column_indices, row_indices, "o", color="black", markeredgecolor="white", markeredgewidth=0.5)
    methods = values.columns.unique(0)
    ratio_count = len(values.columns) // len(methods)
    is_wide = count_fitting_columns(2) == 2
    starts = ratio_count * np.arange(len(methods)) - 0.5
    for start in starts[1:]:
        axes.axvline(start, color="black", linewidth=0.8)
    axes.set_xticks(
        range(values.shape[1]),
        [f"{ratio:.2g}" for _, ratio in values.columns],
        fontsize="small",
        rotation=0 if is_wide else 90,
    )
    axes.set_yticks(range(len(values)), values.index)
    method_axis = axes.secondary_xaxis("top")
    method_axis.set_ticks(starts + ratio_count / 2, methods)
    method_axis.tick_params(length=0, labelrotation=0 if is_wide else 90)
    axes.set(title=claim.statement)
    figure.colorbar(
        image,
        label=f"{claim.quantity}, %",
        ticks=[-100, -10, 0, 10, 100],
        format=create_plain_formatter(),
        extend="both",
        aspect=12,
        pad=0.02,
    )
