"""`make advice-study`. Completed jobs are cached, so an interrupted study resumes."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import Context
from pathlib import Path

import pandas as pd
from joblib import Memory, Parallel, delayed

from daug_cli.core.progress import show_progress, track_items
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Dataset
from daug_cli.experiment import store
from daug_cli.experiment.results import save_table
from daug_cli.report.tables import ReportTable
from experiments.advice_study import augmenters, cases, chance, dependence, estimators, forecasts, realism, tables
from experiments.advice_study.datasets import load_datasets

EXPECTED_DATASET_COUNT = 28  # as in docs/advice-study.md
QUICK_JOB_FRACTION = 0.02
MIN_QUICK_JOB_COUNT = 8


def _run_silently[Result](function: Callable[..., Result], job: tuple) -> Result:
    """Return `function(*job)` without its log messages, which would be shown when one core runs it in this process."""
    return Context().run(function, *job)


class StudyRunner:
    """Runs jobs on all cores, caches their results, and saves tables in `output_directory`.

    The cache's directory is named by a digest of daug's source files and of the data, so a result that another version
    of daug pickled is never loaded. Of the study's own code, only the cached function's source invalidates a result.
    """

    def __init__(self, output_directory: Path, is_quick: bool) -> None:
        self._output_directory = output_directory
        self._is_quick = is_quick
        fingerprints = [Dataset(samples).fingerprint for samples in load_datasets().values()]
        cache_key = store.compute_digest(store.compute_code_digest(), fingerprints)
        self._memory = Memory(output_directory / ".cases" / cache_key, verbose=0)

    def select_jobs[Job](self, jobs: Sequence[Job]) -> list[Job]:
        """Return `jobs`, or in quick mode a fixed random subset of them."""
        if not self._is_quick:
            return list(jobs)
        job_count = max(MIN_QUICK_JOB_COUNT, round(QUICK_JOB_FRACTION * len(jobs)))
        indices = create_numpy_rng("quick").permutation(len(jobs))[:job_count]
        return [jobs[index] for index in sorted(indices)]

    def run_jobs[Result](
        self, function: Callable[..., Result], jobs: Sequence[tuple], description: str
    ) -> Iterator[Result]:
        """Yield `function(*job)` for each of `jobs`, in order, with `description` on the progress bar."""
        cached_function = self._memory.cache(function)
        tasks = (delayed(_run_silently)(cached_function, job) for job in jobs)
        results = Parallel(n_jobs=-1, return_as="generator")(tasks)
        return track_items(results, description, len(jobs))

    def save_results(self, name: str, results: pd.DataFrame, summaries: Iterable[ReportTable] = ()) -> None:
        """Save `results` as `name`.csv, and save and print each of `summaries`."""
        save_table(results, self._output_directory / f"{name}.csv")
        for summary in summaries:
            summary.save(self._output_directory)
            print(summary.format_markdown(), flush=True)


def _run_chance_study(runner: StudyRunner) -> None:
    jobs = runner.select_jobs(chance.list_jobs())
    results = pd.DataFrame(runner.run_jobs(chance.score_table, jobs, "inferring from chance"))
    runner.save_results("chance", results, [tables.build_chance_table(results)])


def _run_realism_study(runner: StudyRunner) -> None:
    jobs = runner.select_jobs(realism.list_jobs())
    results = pd.concat(runner.run_jobs(realism.score_realism, jobs, "scoring realism"), ignore_index=True)
    runner.save_results("realism", results, [tables.build_realism_table(results)])


def _run_augmenter_study(runner: StudyRunner) -> None:
    jobs = runner.select_jobs(augmenters.list_jobs())
    results = pd.concat(runner.run_jobs(augmenters.score_augmenters, jobs, "augmenting"))
    runner.save_results("augmenters", results, [tables.build_augmenter_table(results)])


def _run_dependence_study(runner: StudyRunner) -> None:
    jobs = [(case,) for case in runner.select_jobs(dependence.list_cases())]
    results = pd.DataFrame(runner.run_jobs(dependence.score_case, jobs, "advising on dependent rows"))
    runner.save_results("dependence", results, [tables.build_dependence_table(results)])


def _run_forecast_study(runner: StudyRunner) -> None:
    jobs = [(case,) for case in runner.select_jobs(forecasts.list_cases())]
    results = pd.DataFrame(runner.run_jobs(forecasts.score_case, jobs, "forecasting"))
    runner.save_results("forecasts", results, [forecasts.build_forecast_table(results)])


def _run_estimator_study(runner: StudyRunner) -> None:
    jobs = [(case,) for case in runner.select_jobs(estimators.list_cases())]
    results = pd.concat(runner.run_jobs(estimators.score_case, jobs, "advising on other models"), ignore_index=True)
    runner.save_results("estimators", results, [estimators.build_table(results)])


def _run_verdict_study(runner: StudyRunner, further_draw_factor: int) -> None:
    all_cases = runner.select_jobs(cases.list_cases(further_draw_factor))
    measurements = runner.run_jobs(cases.measure_case, [(case,) for case in all_cases], "advising")
    results = pd.DataFrame(map(cases.score_advice, all_cases, measurements, strict=True))
    runner.save_results("advice", results, [tables.build_reliability_table(results), tables.build_value_table(results)])


def run_study(output_directory: Path, further_draw_factor: int, is_quick: bool) -> None:
    """Run every part of the study. `further_draw_factor` is as in `cases.list_cases`."""
    dataset_count = len(load_datasets())
    if dataset_count < EXPECTED_DATASET_COUNT:
        print(
            f"Only {dataset_count} of {EXPECTED_DATASET_COUNT} data sets are available; "
            "docs/advice-study.md lists the tables to add for the full study."
        )
    if is_quick:
        print(f"Quick mode: about {QUICK_JOB_FRACTION:.0%} of the cases, so the figures are rough.")
    runner = StudyRunner(output_directory, is_quick)
    with show_progress():
        _run_chance_study(runner)
        _run_realism_study(runner)
        _run_augmenter_study(runner)
        _run_dependence_study(runner)
        _run_forecast_study(runner)
        _run_estimator_study(runner)
        _run_verdict_study(runner, further_draw_factor)
    print(f"Saved in {output_directory}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("further_draw_factor", type=int)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    run_study(arguments.output_directory, arguments.further_draw_factor, arguments.quick)
