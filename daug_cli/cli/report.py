"""`daug report`, and the printing of a report."""

from collections.abc import Sequence
from pathlib import Path

lazy from daug_cli.api.run import RunReport, regenerate_report


def run_report(directory: Path, overrides: Sequence[str] = ()) -> None:
    """Regenerate and print the report of the run or sweep in `directory`."""
    print_report(regenerate_report(directory, overrides))


def print_report(report: RunReport) -> None:
    """Print the report's lines and its directory. The flush keeps the output of a sweep's jobs in order."""
    print(*report.lines, f"Saved in {report.directory}", sep="\n", flush=True)
