"""Every figure and table: `python -m experiments.reproduction DIRECTORY`. Run it again to continue."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from daug_cli.core.files import write_text
from experiments.reproduction.index import BUDGET_DESCRIPTIONS, FinishedRun, format_index
from experiments.reproduction.manifest import ENTRIES, Entry

PROCESS_COUNT = 2  # small networks keep only one core busy
LONGEST_ENTRY_NAMES = ("pnl_table", "pnl_gains")  # started first, so that the processes end together


def run_entry(entry: Entry, output_directory: Path, budget: str) -> FinishedRun:
    """Run or resume `entry` in a new process, whose progress is printed under the entry's name."""
    arguments = ["run", *entry.list_overrides(budget)]
    directory = output_directory / entry.name
    thread_count = max(1, (os.process_cpu_count() or 1) // PROCESS_COUNT)
    start_time = time.monotonic()
    print(f"{entry.name}: started", flush=True)
    with (
        subprocess.Popen(
            [sys.executable, "-m", "daug_cli", *arguments, f'out="{directory}"'],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env={"OMP_NUM_THREADS": str(thread_count), **os.environ},
        ) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        assert process.stdout and process.stderr
        report = reader.submit(process.stdout.read)
        last_line = ""
        for last_line in process.stderr:
            print(f"{entry.name}: {last_line.strip()}", flush=True)
    has_failed = process.returncode != 0
    print(f"{entry.name}: {'failed' if has_failed else 'done'} in {time.monotonic() - start_time:.0f} s", flush=True)
    report_lines = [line for line in report.result().splitlines() if not line.startswith(("Saved in ", "Drew "))]
    output = last_line if has_failed else "\n".join(report_lines)
    return FinishedRun(entry, shlex.join(["daug", *arguments]), directory, output, has_failed)


def collect_figures(runs: Sequence[FinishedRun], figure_directory: Path) -> None:
    """Copy the figures of `runs` to `figure_directory`, under their names in experiments/figures."""
    figure_directory.mkdir(exist_ok=True)
    for run in runs:
        for stem, name in run.entry.figures.items():
            path = run.directory / f"{stem}.png"
            if path.exists():
                shutil.copyfile(path, figure_directory / f"{name}.png")


def main() -> None:
    """Run the entries and write the index. One that fails does not stop the others."""
    names = [entry.name for entry in ENTRIES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--budget", choices=BUDGET_DESCRIPTIONS, default="quick")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    entries = [entry for entry in ENTRIES if entry.name in arguments.only]
    entries.sort(key=lambda entry: entry.name not in LONGEST_ENTRY_NAMES)
    try:
        with ThreadPoolExecutor(PROCESS_COUNT) as executor:
            run_in_directory = partial(run_entry, output_directory=arguments.directory, budget=arguments.budget)
            runs = sorted(executor.map(run_in_directory, entries), key=lambda run: names.index(run.entry.name))
    except KeyboardInterrupt:
        sys.exit(f"Interrupted; to continue, add OUT={arguments.directory}")
    collect_figures(runs, arguments.directory / "figures")
    write_text(arguments.directory / "index.html", format_index(runs, arguments.budget))
    print(f"Saved {arguments.directory / 'index.html'}")
    if failed_names := [run.entry.name for run in runs if run.has_failed]:
        sys.exit(f"Failed: {', '.join(failed_names)}")


if __name__ == "__main__":
    main()
