"""Start-up, `daug list`, and the command line that is passed to Hydra."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import daug_cli
from daug_cli.catalog import CONFIG_GROUPS, list_options

PYPROJECT_PATH = Path(__file__).parents[2] / "pyproject.toml"
TORCH_PROBE_SCRIPT = """
import atexit, sys
atexit.register(lambda: print("torch" in sys.modules))
import daug_cli.__main__
"""
MODULE_LIST_SCRIPT = """
import sys
from daug_cli.cli import main
for command in sys.argv[1:]:
    sys.argv = ["daug", *command.split()]
    main()
print(*sys.modules)
"""
SCHEMES_WITHOUT_ARRAY_DRAW = {"autoencoder", "manifold_mixup", "none", "policy", "trivial_augment"}


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "list",
        "run +ridg=1",
        "run +exp=mnist_inpainting task.patch=0",
        "run features=random_mlp features.widths=[200000]",
    ],
)
def test_torch_is_not_imported_before_computation(command):
    arguments = [sys.executable, "-c", TORCH_PROBE_SCRIPT, *command.split()]
    process = subprocess.run(arguments, capture_output=True, text=True)
    assert process.stdout.endswith("False\n")
    assert "Traceback" not in process.stderr


def test_augmenting_table_does_not_import_torch():
    x = np.random.default_rng(0).normal(size=(60, 6))
    np.savetxt("in.csv", np.column_stack([x, x[:, 0] > 0.5]), fmt="%.4g", delimiter=",")
    scheme_names = sorted(set(list_options("augment")) - SCHEMES_WITHOUT_ARRAY_DRAW)
    scheme_flags = ["", *(f"--scheme {name}" for name in scheme_names)]
    commands = [f"augment in.csv --target -1 --balance --force -o out.csv {flag}" for flag in scheme_flags]
    process = subprocess.run([sys.executable, "-c", MODULE_LIST_SCRIPT, *commands], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("Wrote the originals") == len(commands)
    module_names = process.stdout.splitlines()[-1].split()
    assert {"matplotlib", "scipy", "sklearn", "torch"}.intersection(module_names) == set()


def test_advising_on_table_does_not_import_torch():
    x = np.random.default_rng(0).normal(size=(40, 3))
    np.savetxt("in.csv", np.column_stack([x, x[:, 0] > 0]), fmt="%.4g", delimiter=",")
    command = [sys.executable, "-c", MODULE_LIST_SCRIPT, "advise in.csv --target -1"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert "Verdict:" in process.stdout
    assert "torch" not in process.stdout.splitlines()[-1].split()


def test_version_matches_pyproject(run_command):
    expected_version = tomllib.loads(PYPROJECT_PATH.read_text())["project"]["version"]
    assert daug_cli.__version__ == expected_version
    assert run_command("--version").out == f"daug {expected_version}\n"


def test_list_prints_one_line_per_option(run_command):
    lines = [line for line in run_command("list").out.splitlines() if line]
    assert len(lines) == sum(len(list_options(group)) for group in CONFIG_GROUPS)
    assert any(line.startswith("+exp=mnist_inpainting ") for line in lines)


@pytest.mark.parametrize("flag", ["--config-dir custom", "--config-dir=custom", "-cd custom"])
def test_config_shadowed_by_built_in_is_rejected(run_failing_command, flag):
    Path("custom/augment").mkdir(parents=True)
    Path("custom/augment/noise.yaml").write_text("noise: {}")
    assert "rename it" in run_failing_command(f"run {flag} augment=noise")


def test_completion_lists_matching_experiments(run_command, monkeypatch):
    monkeypatch.setenv("COMP_LINE", "daug run +exp=mnist_in")
    assert run_command("-sc query=bash").out.split() == ["+exp=mnist_inpainting", "+exp=mnist_inpainting_features"]
