"""The values that the ridge figures and tables show. The figures are built but not rendered."""

import matplotlib
import numpy as np
import pytest

from daug_cli.report.claims import report_claims
from daug_cli.report.curves import report_curves
from daug_cli.report.heat_map import report_heat_maps
from daug_cli.report.page import build_page_style
from daug_cli.report.risk_table import report_risk_table
from tests.report.examples import build_results, build_ridge_record

MASKING = {"augment": "masking", "alpha": 0.5}


@pytest.fixture(autouse=True)
def page_style():
    with matplotlib.rc_context(build_page_style(build_results([]).plot)):
        yield


def test_paper_formula_is_dashed_beside_the_stratified_theory():
    records = [
        build_ridge_record(estimator=estimator, trials=None, aspect_ratio=ratio, risk=risk)
        for estimator, risk in (("equivalent", 1.0), ("equivalent_stratified", 2.0))
        for ratio in (1.0, 2.0)
    ]
    (plot,) = report_curves(build_results(records))
    lines = [line for line in plot.figure.axes[0].lines if len(line.get_ydata())]
    assert {line.get_ydata()[0]: line.get_linestyle() for line in lines} == {1: "--", 2: "-"}


def test_heat_map_shows_the_gain_on_a_scale_centred_at_zero():
    grid = [{"ridge": ridge, "aspect_ratio": ratio} for ridge in (0.1, 1.0) for ratio in (1.0, 2.0)]
    records = [build_ridge_record(risk=2.0, **point) for point in grid]
    records += [
        build_ridge_record(risk=risk, **point, **MASKING) for risk, point in zip([1, 2, 2, 2.5], grid, strict=True)
    ]
    (plot,) = report_heat_maps(build_results(records))
    (image,) = plot.figure.axes[0].images
    assert image.get_array().tolist() == [[50, 0], [0, -25]]
    assert image.get_clim() == (-50, 50)


def test_risk_table_has_even_precision_a_theory_column_and_no_empty_one():
    records = [
        build_ridge_record(risk=0.5, risk_se=0.01),
        build_ridge_record(risk=0.25, risk_se=0.0021, **MASKING),
        build_ridge_record(risk=0.49, estimator="equivalent"),
        build_ridge_record(risk=0.2, estimator="equivalent", **MASKING),
    ]
    (table,) = report_risk_table(build_results(records))
    lines = table.format_markdown().splitlines()
    assert lines[0] == "| scheme | n | p/n | simulation | theory | saved |"
    assert lines[3] == "| No augmentation | 10 | 2.00 | 0.5000 ± 0.0100 | 0.4900 |  |"
    assert lines[4] == "| Masking | 10 | 2.00 | 0.2500 ± 0.0021 | 0.2000 | +50.0% |"


def test_claims_compare_minima_between_grid_points():
    """The two risks are one curve at different λ, so neither is better once λ is tuned."""
    records = []
    for ridge in (0.001, 0.01, 0.1, 1.0, 10.0):
        for columns, best_log_ridge, bias in (({}, -1, 1.0), (MASKING, -1.5, 1.02)):
            risk = np.exp((np.log10(ridge) - best_log_ridge) ** 2 / 10)
            records.append(build_ridge_record(estimator="equivalent", ridge=ridge, risk=risk, bias=bias, **columns))
    every_ridge, tuned, bias, _ = report_claims(build_results(records, kind="claims"))
    assert "in 0 of 1 cells; the smallest gain is -13.3%" in every_ridge
    assert "in 0 of 1 cells" in tuned
    assert "0.0% to" in tuned
    assert "in 1 of 1 cells; the rise in bias is +2.0%" in bias
