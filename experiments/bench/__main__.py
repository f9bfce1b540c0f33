"""`make bench`, or `make bench ONLY="ridge pnl"`."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from experiments.bench.timing import COMPARISON_COLUMNS, PROCESS_COLUMNS, print_header

# The commands are first, since the peak memory of a child process includes that of its parent.
COMMAND_BENCHMARK_NAMES = ("commands", "media_commands")
BENCHMARK_NAMES = (*COMMAND_BENCHMARK_NAMES, "ridge", "pnl", "classifiers", "advise", "estimators", "policies")


def run_benchmarks(names: Sequence[str]) -> None:
    """Print one Markdown table for each of `names`."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")  # as the daug command does, before NumPy is imported
    for name in names:
        if name not in BENCHMARK_NAMES:
            sys.exit(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARK_NAMES)}")
        print_header(PROCESS_COLUMNS if name in COMMAND_BENCHMARK_NAMES else COMPARISON_COLUMNS)
        import_module(f"experiments.bench.{name}").main()


if __name__ == "__main__":
    run_benchmarks(sys.argv[1:] or BENCHMARK_NAMES)
