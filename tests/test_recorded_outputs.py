"""Seeded outputs equal those in tests/recorded, within the rounding that differs between machines.

`make compare-outputs` compares more cases, byte for byte, on one machine.
"""

import os
import re
from pathlib import Path

import pytest

from experiments.recording.cases import CASES
from experiments.recording.inputs import write_inputs

RECORDED_DIRECTORY = Path(__file__).with_name("recorded")
RECORDED_PATHS = sorted(RECORDED_DIRECTORY.glob("*/*"))
FLOAT_PATTERN = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


@pytest.mark.parametrize("expected_path", RECORDED_PATHS, ids=lambda path: path.parent.name)
@pytest.mark.usefixtures("unrendered_plots")
def test_output_equals_recording(run_command, expected_path):
    name = expected_path.parent.name
    write_inputs(Path())
    output_directory = Path("out", name)
    output_directory.mkdir(parents=True)
    assert run_command(CASES[name].replace("{out}", str(output_directory))).code == 0
    text = (output_directory / expected_path.name).read_text()
    if os.environ.get("DAUG_UPDATE_RECORDED"):
        expected_path.write_text(text)
    expected_text = expected_path.read_text()
    assert FLOAT_PATTERN.sub("", text) == FLOAT_PATTERN.sub("", expected_text)
    numbers = list(map(float, FLOAT_PATTERN.findall(text)))
    expected_numbers = list(map(float, FLOAT_PATTERN.findall(expected_text)))
    assert numbers == pytest.approx(expected_numbers, rel=1e-3, abs=1e-6)


def test_recordings_cover_each_command():
    commands = {CASES[path.parent.name].split()[0] for path in RECORDED_PATHS}
    assert commands == {"run", "advise", "augment"}
