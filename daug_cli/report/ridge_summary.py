"""The summary of a ridge run: the risk that each scheme saves, and the gap between theory and simulation."""

from collections.abc import Iterator, Sequence
from statistics import median_high

import pandas as pd

from daug_cli.experiment.results import Results
from daug_cli.report.grouping import group_by_problem
from daug_cli.report.labels import format_settings
from daug_cli.report.ridge_rows import (
    THEORY_ESTIMATORS,
    LowestRisk,
    find_lowest_risks,
    format_trial_counts,
    pair_with_simulation,
    select_estimator,
    select_ridge_rows,
)

MAX_PRINTED_SCHEME_COUNT = 12


def report_ridge_summary(results: Results) -> Iterator[str]:
    """Yield the lines that summarise each problem at its median aspect ratio."""
    for title, rows in group_by_problem(select_ridge_rows(results)):
        estimator = select_estimator(rows)
        if results.plot.kind == "claims" and estimator != "monte_carlo":
            continue  # the map has its own summary
        if "part" in rows:
            title += f", {rows.part.iloc[0]}"
        estimator_rows = rows[rows.estimator == estimator]
        estimator_label = ", ".join([estimator, *format_trial_counts(estimator_rows)])
        lowest_risks = _select_median_aspect_ratio(list(find_lowest_risks(estimator_rows, results.swept_columns)))
        yield f"{title}: risk at n={lowest_risks[0].row.n:.0f}, p={rows.p.iloc[0]:.0f} ({estimator_label})"
        yield from map(_format_scheme_line, lowest_risks[:MAX_PRINTED_SCHEME_COUNT])
        for compared_estimator in (*reversed(THEORY_ESTIMATORS), "leave_one_out"):
            pairs = pair_with_simulation(rows, compared_estimator, results.swept_columns)
            if not pairs.empty:
                yield _format_gap_line(compared_estimator, pairs)


def _select_median_aspect_ratio(lowest_risks: Sequence[LowestRisk]) -> list[LowestRisk]:
    median_aspect_ratio = median_high(lowest.row.aspect_ratio for lowest in lowest_risks)
    return [lowest for lowest in lowest_risks if lowest.row.aspect_ratio == median_aspect_ratio]


def _format_scheme_line(lowest: LowestRisk) -> str:
    risk = f"{lowest.row.risk:.4g}"
    if pd.notna(lowest.row.get("risk_se")):
        risk += f" ± {lowest.row.risk_se:.2g}"
    saving = "" if lowest.saved_fraction is None else f"{lowest.saved_fraction:+.1%} saved"
    settings = ", ".join(format_settings(lowest.tuned_settings))
    return f"  {lowest.row.augment:<16} {risk:<20} {saving:<14} {settings}".rstrip()


def _format_gap_line(estimator: str, pairs: pd.DataFrame) -> str:
    """Return the median and the largest relative gap between `estimator` and simulation."""
    gaps = (pairs.predicted_risk / pairs.risk - 1).abs()
    worst_pair = pairs.loc[gaps.idxmax()]
    location = f"{worst_pair.augment}, n={worst_pair.n:.0f}, λ={worst_pair.ridge:.3g}"
    if "risk_se" in pairs:
        location += f", where simulation is ±{2 * worst_pair.risk_se / worst_pair.risk:.1%} at two s.e."
    return (
        f"  {estimator} against simulation, {len(pairs)} points: "
        f"median gap {gaps.median():.1%}, largest {gaps.max():.1%} ({location})"
    )
