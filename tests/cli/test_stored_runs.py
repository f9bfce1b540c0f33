"""`daug report` on run directories that earlier releases wrote, in storage format 1.

daug 0.1.0 wrote format_1/ridge. daug 0.2.1 wrote the other two, from a generated table and generated images.
format_1/NAME.txt is the report that daug 0.2.1 printed for format_1/NAME.
"""

import re
import shutil
from pathlib import Path

import pytest

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "format_1"
NUMBER_PATTERN = re.compile(r"[-+]?\d+(?:\.\d+)?")


@pytest.mark.parametrize(
    ("name", "figure_names", "table_name"),
    [
        ("ridge", ["risk"], "risk_table"),
        ("classifier", ["forest", "training"], "gain_table"),
        ("inpainting", ["risk", "heat_map", "reconstructions"], "risk_table"),
    ],
)
def test_report_reproduces_format_1_outputs(run_command, name, figure_names, table_name):
    run_directory = Path(shutil.copytree(FIXTURE_DIRECTORY / name, name))
    stored_names = {path.name for path in run_directory.iterdir()}

    result = run_command(f"report {run_directory}")

    assert result.code == 0
    expected_report = (FIXTURE_DIRECTORY / f"{name}.txt").read_text(encoding="utf-8")
    assert result.out.splitlines()[0] == expected_report.splitlines()[0]
    assert NUMBER_PATTERN.findall(result.out) == NUMBER_PATTERN.findall(expected_report)
    expected_names = {f"{figure_name}.{suffix}" for figure_name in figure_names for suffix in ("png", "pdf")}
    expected_names |= {f"{table_name}.md", f"{table_name}.tex"}
    assert {path.name for path in run_directory.iterdir()} - stored_names == expected_names


def test_report_takes_plot_settings_and_embeds_fonts(run_command):
    run_directory = Path(shutil.copytree(FIXTURE_DIRECTORY / "ridge", "ridge"))
    assert run_command("report ridge plot.width=3.5 plot.font=serif plot.title=$a$ plot.metrics=[risk]").code == 0
    pdf = (run_directory / "risk.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 252 " in pdf
    assert b"DejaVuSerif" in pdf
    assert b"/FontFile2" in pdf


@pytest.mark.parametrize(
    ("override", "expected"),
    [("plot.widht=3", "did you mean plot.width"), ("plot.font=Nil", "not installed"), ("seed=1", "only plot settings")],
)
def test_report_refuses_invalid_plot_settings(run_failing_command, override, expected):
    shutil.copytree(FIXTURE_DIRECTORY / "ridge", "ridge")
    assert expected in run_failing_command(f"report ridge {override}")
