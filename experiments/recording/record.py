"""Record the seeded outputs of the commands, and compare them byte for byte with an earlier recording."""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.recording.cases import CASES
from experiments.recording.inputs import write_inputs

PYTHON_API_CASE = "python_api"
PRELOADED_MODULES = ["torch", "torch._dynamo", "pandas", "sklearn.ensemble", "matplotlib.figure", "hydra"]
STABLE_RUN_KEYS = ("format_version", "finished", "overrides", "swept", "data", "not_run", "rows", "reused_cells")
IGNORED_SUFFIXES = (".pdf", ".yaml")  # a copy of each PNG; configs, which name internal classes
NUMBER_PATTERN = re.compile(r"[-+]?\d+(?:[.,]\d+)*")


def record_python_api(output_directory: Path) -> None:
    import daug_cli

    table = pd.read_parquet("table.parquet")
    inputs = table.drop(columns=["label", "price"])
    pixels = np.load("pixels.npz")
    classes, _ = daug_cli.PNL(random_state=0).fit_resample(inputs, table.label)
    regression, targets = daug_cli.PNL(random_state=0, task="regression").fit_resample(inputs, table.price)
    images, _ = daug_cli.PNL(random_state=0, n_samples=8).fit_resample(pixels["x"], pixels["y"])
    projections = daug_cli.many_body(pixels["x"].reshape(-1, 4, 4, 4) + 1.0, 2)
    classes.to_csv(output_directory / "classes.csv")
    regression.assign(price=targets).to_csv(output_directory / "regression.csv")
    np.savez(output_directory / "arrays.npz", images=images, projections=projections)


def record_case(name: str, root: Path) -> None:
    """Run one case in `root`, and save its files in `out/<name>` and its printed text in `out/<name>.txt`."""
    from daug_cli.cli import main

    os.chdir(root)
    output_directory = Path("out", name)
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir(parents=True)
    with Path("out", f"{name}.txt").open("w") as stdout, Path(f"{name}.log").open("w") as stderr:
        if name == PYTHON_API_CASE:
            record_python_api(output_directory)
            return
        sys.argv = ["daug", *CASES[name].replace("{out}", str(output_directory)).split()]
        with redirect_stdout(stdout), redirect_stderr(stderr):
            main()


def read_content(root: Path, relative_path: Path) -> object:
    """Return what must stay equal: the numbers of printed text, and the bytes of a file without timestamps."""
    path = root / relative_path
    if path.name == "run.json":
        metadata = json.loads(path.read_text())
        return [metadata[key] for key in STABLE_RUN_KEYS]
    if path.suffix == ".txt":
        return NUMBER_PATTERN.findall(path.read_text().replace(str(root), ""))
    if path.suffix == ".xlsx":
        return pd.read_excel(path).to_csv()
    return path.read_bytes().replace(bytes(root), b"")


def list_outputs(root: Path, name: str) -> set[Path]:
    paths = [root / "out" / f"{name}.txt", *(root / "out" / name).rglob("*")]
    files = [path for path in paths if path.is_file() and ".cells" not in path.parts]
    return {path.relative_to(root) for path in files if path.suffix not in IGNORED_SUFFIXES}


def find_differences(root: Path, expected_root: Path, name: str) -> list[Path]:
    paths = list_outputs(root, name)
    expected_paths = list_outputs(expected_root, name)
    changed = {path for path in paths & expected_paths if read_content(root, path) != read_content(expected_root, path)}
    return sorted(changed | (paths ^ expected_paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where to record")
    parser.add_argument("--expected", type=Path, help="an earlier recording to compare with")
    parser.add_argument("--only", default="", metavar="REGEX", help="select cases by name")
    arguments = parser.parse_args()
    root = arguments.directory.resolve()
    if not root.exists():
        root.mkdir(parents=True)
        write_inputs(root)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED_MODULES)
    failure_count = 0
    for name in filter(re.compile(arguments.only).search, [*CASES, PYTHON_API_CASE]):
        process = context.Process(target=record_case, args=(name, root))
        process.start()
        process.join()
        problems = [f"exit status {process.exitcode}"] if process.exitcode else []
        if arguments.expected and not problems:
            problems = [f"{path} differs" for path in find_differences(root, arguments.expected.resolve(), name)]
        failure_count += bool(problems)
        print(f"{name}: {'; '.join(problems) or 'ok'}", flush=True)
    sys.exit(f"{failure_count} cases failed" if failure_count else 0)


if __name__ == "__main__":
    main()
