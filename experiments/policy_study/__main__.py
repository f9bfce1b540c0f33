"""The policy study: `python -m experiments.policy_study DIRECTORY`. Run it again to continue."""

import argparse
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from daug_cli.core.files import write_text
from daug_cli.core.progress import show_progress, track_items
from experiments.policy_study.datasets import DEVELOPMENT_SETS, HELD_OUT_SETS
from experiments.policy_study.plan import StudyPlan
from experiments.policy_study.tables import format_tables

PARTS = ("probe", "cnn", "shuffled_probe", "finetune", "random", "resolution", "shuffled_cnn")
SET_NAMES = (*DEVELOPMENT_SETS, *HELD_OUT_SETS)


def run_parts(plan: StudyPlan, parts: list[str], process_count: int) -> None:
    """Run the unfinished jobs of `parts`, and then those that their results add."""
    while jobs := {job.path: job for part in parts for job in plan.list_jobs(part) if not job.path.exists()}:
        results = Parallel(process_count, return_as="generator_unordered", batch_size=1)(
            delayed(job.run)() for job in jobs.values()
        )
        list(track_items(results, ", ".join(parts), len(jobs)))


def main() -> None:
    """Run the selected parts, and print and save all the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--sets", nargs="+", choices=SET_NAMES, default=SET_NAMES)
    parser.add_argument("--processes", type=int, default=-1, help="by default one for each core")
    parser.add_argument("--finetuning-size", type=int, help="a reduced image side; at 32 it takes a third of the time")
    arguments = parser.parse_args()
    plan = StudyPlan(arguments.directory, SET_NAMES, arguments.finetuning_size)
    arguments.directory.mkdir(parents=True, exist_ok=True)
    with show_progress():
        run_parts(replace(plan, set_names=tuple(arguments.sets)), arguments.parts, arguments.processes)
    tables = format_tables(plan)
    write_text(arguments.directory / "tables.txt", tables)
    print(tables)


if __name__ == "__main__":
    main()
