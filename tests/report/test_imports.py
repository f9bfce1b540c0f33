"""The start-up cost of the report package."""

import subprocess
import sys


def test_importing_package_loads_no_plotting_or_training_library():
    script = "import sys, daug_cli.report; print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"matplotlib", "scipy", "sklearn", "torch"}.intersection(process.stdout.split()) == set()
