"""The `daug` command. Each subcommand is imported lazily, so that `--help` returns at once."""

import argparse
import gc
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from daug_cli.cli.arguments import add_advise_arguments, add_augment_arguments
from daug_cli.core.errors import exit_on_error
from daug_cli.core.version import __version__
lazy from daug_cli.catalog import format_catalog
lazy from daug_cli.cli.advise import run_advise
lazy from daug_cli.cli.augment import run_augment
lazy from daug_cli.cli.report import run_report
lazy from daug_cli.cli.run import launch_hydra

INTERRUPTED_EXIT_STATUS = 130  # 128 + SIGINT


def main() -> None:
    """Run the subcommand in `sys.argv`, and exit with a one-line message if it fails."""
    # NumPy and SciPy each bundle an OpenBLAS. By default, the idle one's threads spin on cores that the other needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with exit_on_error():
            _dispatch_command(sys.argv[1:])
    except KeyboardInterrupt:
        print("daug: interrupted", file=sys.stderr)
        sys.exit(INTERRUPTED_EXIT_STATUS)


def _dispatch_command(command_line: list[str]) -> None:
    match command_line:
        case ["run", *hydra_arguments]:
            launch_hydra(hydra_arguments)
        case ["-sc", *_]:  # Hydra's completion script calls `daug -sc`
            launch_hydra(command_line)
        case _:
            _run_parsed_command(_build_parser().parse_args(command_line))


@cache
def _import_data_command(name: str) -> Callable[[argparse.Namespace], None]:
    """Return the function of `advise` or `augment`, whose imported objects the garbage collector then ignores.

    They live until the process exits. Traversing them, during the import and at exit, is a tenth of a short command.
    """
    gc.disable()
    try:
        return run_advise if name == "advise" else run_augment
    finally:
        gc.freeze()
        gc.enable()


def _run_parsed_command(arguments: argparse.Namespace) -> None:
    match arguments.command:
        case "list":
            print(format_catalog())
        case "report":
            run_report(arguments.directory, arguments.overrides)
        case "advise" | "augment":
            run_command = _import_data_command(arguments.command)
            run_command(arguments)
            if "torch" not in sys.modules:  # its extensions would report frozen objects as leaks
                gc.freeze()  # the collections at exit would traverse SciPy's and Matplotlib's objects
        case "run":  # reached by `daug -- run`; argparse has rejected any further argument
            launch_hydra([])


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("daug", description="Will data augmentation help, which kind, and by how much?")
    parser.add_argument("--version", action="version", version=f"daug {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("run", help="run an experiment: daug run +exp=mnist_inpainting dataset=mnist_5k")
    commands.add_parser("list", help="list the experiments and each group's options")
    report_parser = commands.add_parser("report", help="redraw a run's figures and tables, or merge a sweep")
    report_parser.add_argument("directory", type=Path, help="a run's directory, or the parent of a sweep's jobs")
    report_parser.add_argument("overrides", nargs="*", metavar="plot.KEY=VALUE", help="such as plot.width=3.4")
    advise_parser = commands.add_parser(
        "advise", help="say whether augmentation helps on your data, which, and how much"
    )
    add_advise_arguments(advise_parser)
    add_augment_arguments(commands.add_parser("augment", help="write your data with new rows added"))
    return parser
