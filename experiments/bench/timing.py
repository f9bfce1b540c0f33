"""Timings, printed as the rows of Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

COMPARISON_COLUMNS = ("Job", "daug", "Peer", "Ratio", "Check")
PROCESS_COLUMNS = ("Job", "Time", "Peak memory")
MAX_RUN_COUNT = 7
KILOBYTES_PER_GIGABYTE = 1e6


@dataclass(frozen=True)
class ProcessMeasurement:
    """The cost of one process."""

    elapsed_seconds: float
    cpu_seconds: float
    peak_gigabytes: float
    error_line: str | None  # the last line of its output, if it failed


def measure_seconds(function: Callable[[], object], budget_seconds: float = 2.0) -> float:
    """Return the shortest duration of `function`, over as many calls as fit in `budget_seconds` and at least one."""
    durations = []
    for _ in range(MAX_RUN_COUNT):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
        if sum(durations) >= budget_seconds:
            break
    return min(durations)


def _format_duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(columns: Sequence[str]) -> None:
    """Print an empty line and the header of a table with `columns`."""
    print()
    _print_row(columns)
    print("|" + "---|" * len(columns), flush=True)


def print_comparison(job: str, daug_seconds: float, peer_seconds: float, check: str = "") -> None:
    """Print a row of `COMPARISON_COLUMNS`. `check` states how closely the two results agree."""
    ratio = f"{peer_seconds / daug_seconds:,.1f}×"
    _print_row([job, _format_duration(daug_seconds), _format_duration(peer_seconds), ratio, check])


def measure_process(arguments: Sequence[object]) -> ProcessMeasurement:
    """Run Python with `arguments` in a new process, so that imports are timed, and return its cost."""
    with tempfile.TemporaryFile("w+") as log_file:
        start_time = time.perf_counter()
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log_file, stderr=log_file)
        _, exit_status, usage = os.wait4(child.pid, 0)
        elapsed_seconds = time.perf_counter() - start_time
        log_file.seek(0)
        error_line = log_file.read().splitlines()[-1] if exit_status else None
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return ProcessMeasurement(elapsed_seconds, cpu_seconds, usage.ru_maxrss / KILOBYTES_PER_GIGABYTE, error_line)


def _format_peak_memory(measurement: ProcessMeasurement) -> str:
    return measurement.error_line or f"{measurement.peak_gigabytes:.2f} GB"


def benchmark_process(job: str, *arguments: object) -> None:
    """Print a row of `PROCESS_COLUMNS` for Python with `arguments`. If it fails, its error replaces the peak memory."""
    measurement = measure_process(arguments)
    _print_row([job, _format_duration(measurement.elapsed_seconds), _format_peak_memory(measurement)])


def compare_processes(job: str, daug_arguments: Sequence[object], peer_arguments: Sequence[object]) -> None:
    """Print a row of `PROCESS_COLUMNS` with the fastest run of each process. Their runs are interleaved."""
    daug_runs = []
    peer_runs = []
    for _ in range(MAX_RUN_COUNT):
        daug_runs.append(measure_process(daug_arguments))
        peer_runs.append(measure_process(peer_arguments))
    daug = min(daug_runs, key=lambda run: run.elapsed_seconds)
    peer = min(peer_runs, key=lambda run: run.elapsed_seconds)
    elapsed_times = f"{_format_duration(daug.elapsed_seconds)} against {_format_duration(peer.elapsed_seconds)}"
    cpu_times = f"{_format_duration(daug.cpu_seconds)} against {_format_duration(peer.cpu_seconds)}"
    peak_memories = f"{_format_peak_memory(daug)} against {_format_peak_memory(peer)}"
    _print_row([job, f"{elapsed_times} (CPU: {cpu_times})", peak_memories])
