"""`daug augment` preserves the scales and alignment of arrays, and `--report` measures the fidelity of new rows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from tests.augment.allometric_table import make_allometric_table


@pytest.mark.parametrize("shape", [(20, 3), (3, 20), (16, 12)])
def test_multichannel_series_keep_the_scale_of_each_channel(run_command, shape):
    channel_axis = int(np.argmin(shape))
    time_axis = 1 - channel_axis
    scales = np.expand_dims(np.resize([0.001, 1, 1000], shape[channel_axis]), time_axis)
    x = np.random.default_rng(0).normal(size=(40, *shape)) * scales
    np.savez("in.npz", x=x, y=np.arange(40) % 2)
    run_command("augment in.npz --rows 100 -o out.npz")
    new_x = np.load("out.npz")["x"][40:]
    assert (new_x / scales).std((0, 1 + time_axis)) == pytest.approx(1, abs=0.25)


def test_aligned_arrays_are_extended_unless_named_as_held_out(run_command):
    rng = np.random.default_rng(0)
    arrays = {name: rng.normal(size=40) for name in ("value", "interval", "latest", "y_val", "testY")}
    np.savez("in.npz", x=rng.normal(size=(40, 4)), **arrays)
    run_command("augment in.npz --target value --rows 10 -o out.npz")
    lengths = {name: len(array) for name, array in np.load("out.npz").items() if name in {"x", *arrays}}
    assert lengths == {"x": 50, "value": 50, "interval": 50, "latest": 50, "y_val": 40, "testY": 40}


def test_report_gives_the_largest_correlation_change(run_command):
    make_allometric_table().rename(columns={"other": "$a_$"}).to_csv("in.csv", index=False)  # invalid as mathtext
    output = run_command("augment in.csv --target y --rows 400 --scheme noise --set sigma=1 --report -o out.csv").out
    correlations = [rows.iloc[:, :5].corr() for _, rows in pd.read_csv("out.csv").groupby("synthetic")]
    real_correlations, new_correlations = correlations
    expected_change = abs(real_correlations - new_correlations).max(axis=None)
    assert f"Largest change in a correlation: {expected_change:.2f}" in output
    assert float(re.search(r"AUC (\S+)", output)[1]) > 0.85
    assert Path("out-report.png").exists()


def test_output_is_written_even_if_the_report_figure_fails(run_command, monkeypatch):
    def raise_error(*arguments, **keywords):
        raise RuntimeError("injected failure")

    make_allometric_table(40).to_csv("in.csv", index=False)
    monkeypatch.setattr(Figure, "subplots", raise_error)
    result = run_command("augment in.csv --target y --rows 10 --report -o out.csv")
    assert "injected failure" in result.code
    assert len(pd.read_csv("out.csv")) == 50
