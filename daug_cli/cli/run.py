"""`daug run`: pass the command line to Hydra, and print the report of each job and of a whole sweep."""

import os
import re
import sys
import traceback
from itertools import pairwise
from pathlib import Path
from typing import override

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from daug_cli.catalog import check_config_directory
from daug_cli.cli.report import print_report, run_report
from daug_cli.core.errors import DaugError, exit_on_error, format_error
from daug_cli.core.files import generate_output_path
from daug_cli.core.progress import show_progress
from daug_cli.experiment.config import build_job, convert_hydra_error
from daug_cli.experiment.job_failures import clear_job_failures, load_job_failures, save_job_failure
lazy from daug_cli.api.run import run_job

CONFIG_DIRECTORY_FLAGS = {"--config-dir", "-cd"}
FLAGS_WITH_VALUES = CONFIG_DIRECTORY_FLAGS | {"--cfg", "-c", "--package", "-p", "--config-name", "-cn", "--config-path"}
OVERRIDE_PATTERN = re.compile(r"~|[^-].*=")  # matches the start of `~key` or `key=value`, but not a flag


class SweepJobError(Exception):
    """A job of the sweep in `sweep_directory` failed. Its error has been printed and saved."""

    def __init__(self, sweep_directory: Path) -> None:
        super().__init__(sweep_directory)  # unpickling, in the launcher's process, calls the constructor with `args`
        self.sweep_directory = sweep_directory


class SweepCallback(Callback):
    """The steps before and after a sweep. Hydra passes the sweep's directory only to callbacks and jobs."""

    @override
    def on_multirun_start(self, config: DictConfig, **kwargs: object) -> None:
        """Delete the failure records of a previous attempt."""
        clear_job_failures(Path(config.hydra.sweep.dir))

    @override
    def on_multirun_end(self, config: DictConfig, **kwargs: object) -> None:
        """Merge the jobs and print their report. Hydra calls this only if every job succeeded."""
        print("\nThe whole sweep:")
        # Hydra reduces a callback's Exception to a warning, so an error must leave as SystemExit.
        try:
            with exit_on_error():
                run_report(Path(config.hydra.sweep.dir))
        except Exception:  # DAUG_DEBUG is set
            traceback.print_exc()
            sys.exit(1)


def launch_hydra(arguments: list[str]) -> None:
    """Run Hydra on `arguments`, the command line after `daug run`."""
    for config_directory in _parse_config_directories(arguments):
        check_config_directory(config_directory)
    _register_default_output_directory(arguments)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise errors instead of printing them
    if "COMP_LINE" in os.environ:
        # Hydra completes the line as if it had no subcommand.
        os.environ["COMP_LINE"] = re.sub(r"^(\S+) +run\b", r"\1", os.environ["COMP_LINE"])
    sys.argv[1:] = _move_overrides_last(arguments)
    sys.path.append(str(Path.cwd()))  # lets a `_target_` name a module in the working directory

    hydra_main = hydra.main("pkg://daug_cli.conf", "config", version_base="1.3")(_run_hydra_task)
    try:
        hydra_main()
    except (HydraException, OmegaConfBaseException) as error:
        raise convert_hydra_error(error) from error
    except SweepJobError as error:
        failures = load_job_failures(error.sweep_directory)
        print("\nFailed jobs:", *failures, sep="\n  ", file=sys.stderr)
        raise DaugError(
            f"{len(failures)} failed; to finish only those, run again with out={error.sweep_directory}"
        ) from error


def _parse_config_directories(arguments: list[str]) -> list[Path]:
    tokens = []
    for argument in arguments:
        if argument.startswith("-"):
            tokens.extend(argument.split("=", 1))  # `--flag=value` is equivalent to `--flag value`
        else:
            tokens.append(argument)
    return [Path(value) for flag, value in pairwise(tokens) if flag in CONFIG_DIRECTORY_FLAGS]


def _parse_experiment_name(arguments: list[str]) -> str | None:
    for argument in arguments:
        if name_match := re.fullmatch(r"\+?exp=(\w+)", argument):
            return name_match[1]
    return None


def _register_default_output_directory(arguments: list[str]) -> None:
    """Define the default of `out`. Hydra's launchers copy resolvers to their workers, so all jobs get one value."""
    output_directory = generate_output_path(_parse_experiment_name(arguments) or "run")
    OmegaConf.register_new_resolver("default_output_directory", lambda: output_directory, replace=True)


def _move_overrides_last(arguments: list[str]) -> list[str]:
    """Reorder `arguments` so that the overrides are contiguous, as Hydra's parser requires."""
    flag_arguments = []
    overrides = []
    for previous_argument, argument in pairwise(["", *arguments]):
        if OVERRIDE_PATTERN.match(argument) and previous_argument not in FLAGS_WITH_VALUES:
            overrides.append(argument)
        else:
            flag_arguments.append(argument)
    return flag_arguments + overrides


def _run_hydra_task(config: DictConfig) -> None:
    if HydraConfig.get().mode is RunMode.MULTIRUN:
        _run_sweep_job(config)
        return
    with exit_on_error():  # inside the task, because Hydra prints an extra line for an exception that leaves it
        _run_and_print_job(config, Path(str(config.out)).expanduser())


def _run_sweep_job(config: DictConfig) -> None:
    """Run one job of a sweep. An error is printed at once, and saved for the summary of failures."""
    hydra_config = HydraConfig.get()
    job_directory = Path(hydra_config.runtime.output_dir)
    try:
        _run_and_print_job(config, job_directory)
    except Exception as error:
        overrides = " ".join(hydra_config.overrides.task)
        message = f"job {hydra_config.job.num} ({overrides}) failed: {format_error(error)}"
        print(f"daug: {message}", file=sys.stderr, flush=True)
        save_job_failure(job_directory, message)
        raise SweepJobError(Path(hydra_config.sweep.dir)) from error


def _run_and_print_job(config: DictConfig, output_directory: Path) -> None:
    job = build_job(config, HydraConfig.get())  # rejects an invalid config before the lazy import of `run_job` loads
    with show_progress():
        report = run_job(job, output_directory)
    print_report(report)
