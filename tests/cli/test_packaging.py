"""daug installed outside the checkout. Its dependencies come from the current environment."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT_DIRECTORY = Path(__file__).parents[2]
PRINT_CONFIG_DIRECTORY_SCRIPT = "from daug_cli.catalog import CONFIG_DIRECTORY; print(CONFIG_DIRECTORY)"
pytestmark = pytest.mark.packaging


def get_process_output(*arguments, **options):
    return subprocess.check_output(arguments, text=True, **options)


def list_module_paths(package_directory):
    return {path.relative_to(package_directory) for path in package_directory.rglob("*.py")}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_runs_experiment(tmp_path, source):
    if source == "wheel":
        get_process_output(sys.executable, "-m", "build", "--outdir", "dist", PROJECT_DIRECTORY)
        (requirement,) = Path("dist").glob("*.whl")
    else:
        requirement = f"git+{PROJECT_DIRECTORY.as_uri()}"
    get_process_output(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", requirement)

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    config_directory = get_process_output(sys.executable, "-c", PRINT_CONFIG_DIRECTORY_SCRIPT, env=environment)
    assert config_directory.startswith(str(tmp_path))
    if source == "wheel":  # an installation from git omits uncommitted modules
        assert list_module_paths(PROJECT_DIRECTORY / "daug_cli") <= list_module_paths(Path("site/daug_cli"))
    get_process_output("site/bin/daug", "run", "+exp=mnist_inpainting", "dataset=digits", "out=run", env=environment)
    assert Path("run/risk.png").exists()
