"""The choice of a classifier run's figures. The figures are built but not rendered."""

import numpy as np
import pytest

from daug_cli.report.classifier_plots import report_classifier_plots
from tests.report.examples import build_classifier_records, build_results


@pytest.mark.parametrize(
    ("settings", "expected_name"),
    [
        ([{"level": 0.5}, {"level": 0.9}], "gains"),
        ([{"level": 0.5}, {"level": 0.9}, {"augment": "noise"}], "forest"),
        ([{"level": True}, {"level": False}], "forest"),
        ([{"level": "low"}, {"level": "high"}], "forest"),
        ([{"level": 0.5}], "forest"),
    ],
)
def test_gains_are_drawn_against_numeric_setting_that_all_methods_have(settings, expected_name):
    records = build_classifier_records("none", [0.5, 0.6])
    for columns in settings:
        records += build_classifier_records("masking", [0.6, 0.9], **columns)
    plots = report_classifier_plots(build_results(records, ["level"]))
    assert [plot.name for plot in plots] == [expected_name]


def test_training_curves_omit_diverged_repeats():
    history = np.array([[[1.0, 3.0, 1e6], [0.2, 0.4, 0.0]]])  # (epochs, 2, repeats)
    records = build_classifier_records("none", [0.2, 0.4, None])
    (plot,) = report_classifier_plots(build_results(records, arrays={"training/title|none|0": history}))
    loss_axes, accuracy_axes = plot.figure.axes
    assert loss_axes.lines[0].get_ydata() == pytest.approx([2])
    assert accuracy_axes.lines[0].get_ydata() == pytest.approx([30])
