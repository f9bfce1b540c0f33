"""Plugin schemes in `daug advise` and `daug augment`."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

PLUGIN_SOURCE = """
import torch

from daug_cli.augment.generator import NewRows, RowGenerator


class Denoise(RowGenerator):
    keep: float

    def fit(self, train, context):
        def draw(anchors, rng):
            x = train.values()[anchors]
            x[:, 2:] = train.values()[rng.integers(len(train), size=len(anchors)), 2:] * self.keep
            return NewRows(x, train.y[anchors], anchors[:, None])

        return draw


class ClearTopHalf:
    def sample(self, x, y, rng, layout):
        images = layout.expand_inputs(x)
        images[:, : layout.shape[0] // 2] = 0
        return layout.select_inputs(images), y


class Reverse:
    def sample(self, x, y, rng, layout):
        return layout.encode_samples(layout.restore_samples(x, y).flip(2 if layout.kind == "image" else 1), y)


class Scale:
    def __init__(self, bounds):
        self.low, self.high = bounds

    def sample(self, x, y, rng):
        return x * x.new_empty(len(x), 1).uniform_(self.low, self.high, generator=rng), y


class FlatParents(RowGenerator):
    def fit(self, train, context):
        return lambda anchors, rng: NewRows(train.values()[anchors], train.y[anchors], anchors)


class Crash:
    def sample(self, x, y, rng):
        return x.no_such_method(), y


class DropColumn:
    def sample(self, x, y, rng):
        return x[:, 1:], y


class ReturnNan:
    def sample(self, x, y, rng):
        return x * torch.nan, y


class Empty:
    pass
"""


@pytest.fixture(autouse=True)
def write_plugin_module(monkeypatch):
    monkeypatch.delitem(sys.modules, "scheme_plugins", raising=False)
    Path("scheme_plugins.py").write_text(PLUGIN_SOURCE)
    Path("mine/augment").mkdir(parents=True)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 12)).round(3)).add_prefix("x")
    table.assign(y=(table.x0 * table.x1).round(3)).to_csv("table.csv", index=False)


def write_config(name, class_name, settings=""):
    Path(f"mine/augment/{name}.yaml").write_text(f"{name}: {{_target_: scheme_plugins.{class_name}, {settings}}}")


@pytest.mark.usefixtures("unrendered_plots")
def test_advise_recommends_a_useful_plugin_and_its_command_runs(run_command):
    write_config("denoise", "Denoise", "keep: [0.5, 1]")
    advice = json.loads(run_command("advise table.csv --target y --model knn --config-dir mine --json -o out").out)
    assert advice["best"]["scheme"] == "denoise"
    ranking = json.loads(Path("out/advice.json").read_text())["ranking"]
    assert {entry["settings"]["keep"] for entry in ranking if entry["scheme"] == "denoise"} == {0.5, 1}
    assert run_command(*shlex.split(advice["command"])[1:]).code == 0
    assert len(pd.read_csv("table-augmented.csv")) == 120 * (1 + advice["best"]["copies"])


@pytest.mark.usefixtures("unrepeated_folds", "unrendered_plots")
def test_advise_evaluates_a_plugin_by_folds(run_command):
    Path("mine/augment/jitter.yaml").write_text("jitter: {_target_: daug_cli.augment.elementwise.Masking, keep: 0.9}")
    assert run_command("advise table.csv --target y --config-dir mine -o out").code == 0
    ranking = json.loads(Path("out/advice.json").read_text())["ranking"]
    methods = {entry["scheme"]: entry["validation"] for entry in ranking}
    assert methods["masking"] == "leave-one-out"
    assert methods["jitter"] == "folds"


def test_augment_passes_the_image_layout_to_a_plugin(run_command):
    write_config("clear", "ClearTopHalf")
    pixels = np.random.default_rng(0).integers(256, size=(6, 8, 10, 3), dtype=np.uint8)
    for index, image in enumerate(pixels):
        Path(f"images/{index % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"images/{index % 2}/{index}.png")
    assert run_command("augment images --config-dir mine --scheme clear --rows 2 -o more").code == 0
    new_file = pd.read_csv("more/synthetic.csv").iloc[-1]
    new_pixels = np.asarray(Image.open(Path("more", new_file.file)))
    parent_pixels = np.asarray(Image.open(Path("more", new_file.parents)))
    assert new_pixels[:4] == pytest.approx(pixels.mean(0)[:4], abs=0.51)
    assert np.array_equal(new_pixels[4:], parent_pixels[4:])


@pytest.mark.parametrize(
    ("class_name", "settings", "expected_message"),
    [
        ("Empty", "", "is not a scheme"),
        ("DropColumn", "", "DropColumn.sample returned the shapes"),
        ("ReturnNan", "", "NaN"),
        ("FlatParents", "", "NewRows.parents"),
        ("Absent", "", "cannot load"),
        ("Denoise", "keep: many", "keep=many"),
        ("Denoise", "keep: [", "cannot read the settings"),
    ],
)
@pytest.mark.parametrize("command", ["advise table.csv", "augment table.csv --scheme bad --rows 5 -o new.csv"])
def test_invalid_plugin_is_refused(run_failing_command, command, class_name, settings, expected_message):
    write_config("bad", class_name, settings)
    assert expected_message in run_failing_command(f"{command} --target y --config-dir mine")
    assert not Path("new.csv").exists()


def test_invalid_config_directory_is_refused(run_failing_command):
    command = "augment table.csv --target y --rows 5 -o new.csv --scheme denoise"
    assert "--config-dir" in run_failing_command(command)
    assert "has no scheme" in run_failing_command(f"{command} --config-dir mine")
    write_config("denoise", "Denoise", "keep: [0.5, 1]")
    assert "--set keep=0.5" in run_failing_command(f"{command} --config-dir mine")
    Path("mine/augment/denoise.yaml").write_text("_target_: scheme_plugins.Denoise")
    assert "has no key 'denoise'" in run_failing_command(f"{command} --config-dir mine")
    write_config("noise", "Denoise")
    assert "built-in" in run_failing_command(f"{command} --config-dir mine")


def write_reversed_copies(run_command, directory):
    """Return the paths of the new files, each with that of its parent."""
    write_config("reverse", "Reverse")
    assert run_command(f"augment {directory} --config-dir mine --scheme reverse --rows 4 -o more").code == 0
    manifest = pd.read_csv("more/synthetic.csv").query("synthetic == 1")
    assert len(manifest) == 4
    return [(Path("more", row.file), Path("more", row.parents)) for row in manifest.itertuples()]


@pytest.mark.parametrize(("shape", "dtype"), [((70, 90, 3), np.uint8), ((70, 90, 4), np.uint8), ((70, 90), np.uint16)])
def test_flip_plugin_is_exact_on_large_images(run_command, shape, dtype):
    rng = np.random.default_rng(0)
    for index in range(4):
        Path(f"images/{index % 2}").mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(np.iinfo(dtype).max, size=shape, dtype=dtype)
        Image.fromarray(pixels).save(f"images/{index % 2}/{index}.png")
    for path, parent_path in write_reversed_copies(run_command, "images"):
        assert np.array_equal(Image.open(path), np.asarray(Image.open(parent_path))[:, ::-1])


def test_reversal_plugin_is_exact_on_stereo_clips(run_command):
    rng = np.random.default_rng(0)
    for index in range(4):
        Path(f"clips/{index % 2}").mkdir(parents=True, exist_ok=True)
        soundfile.write(f"clips/{index % 2}/{index}.wav", rng.uniform(-0.5, 0.5, (3000 + index, 2)), 22_050)
    for path, parent_path in write_reversed_copies(run_command, "clips"):
        assert soundfile.read(path)[0] == pytest.approx(soundfile.read(parent_path)[0][::-1], abs=4e-5)


@pytest.mark.parametrize("flags", ["", "--set bounds=[0.5,0.6]"])
def test_plugin_setting_may_be_a_list(run_command, flags):
    write_config("scale", "Scale", "bounds: [[0.5, 0.6]]")
    assert (
        run_command(f"augment table.csv --target y --config-dir mine --scheme scale --rows 120 -o new.csv {flags}").code
        == 0
    )
    deviations = pd.read_csv("new.csv").groupby("synthetic").x0.std()
    assert deviations[1] / deviations[0] == pytest.approx(0.55, abs=0.05)


def test_plugin_exception_names_its_file_and_line(run_command):
    write_config("crash", "Crash")
    line_number = PLUGIN_SOURCE.splitlines().index("        return x.no_such_method(), y") + 1
    message = run_command("augment table.csv --target y --config-dir mine --scheme crash --rows 5 -o new.csv").code
    assert f"AttributeError in scheme_plugins.py, line {line_number}, sample()" in message


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        ("bad.yaml", "_target_: scheme_plugins.Reverse", "is not nested"),
        ("bad.yaml", "bad: {keep: 1}", "augment.bad has no _target_"),
        ("bad.yml", "bad: {_target_: scheme_plugins.Reverse}", "augment/bad.yaml"),
    ],
)
def test_run_refuses_a_malformed_plugin_file(run_failing_command, file_name, content, expected_message):
    Path("mine/augment", file_name).write_text(content)
    assert expected_message in run_failing_command("run --config-dir mine dataset=digits augment=[none,bad]")
