"""The merging of a sweep's jobs that differ only in their seed."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from daug_cli.experiment.results import Results
from daug_cli.numerics.ridge.risk import Risk

SEED_OVERRIDE_PATTERN = re.compile(r"(?:^| )\+*seed=-?\d+(?= |$)")
ROUNDING_TOLERANCE = 1e-9
RIDGE_METRICS = [field.name for field in fields(Risk) if not field.name.endswith("_se")]


def remove_seeds_from_jobs(results: Results) -> Results:
    """Return `results` without the seed in the column `job`, so that all seeds form one problem."""
    if "job" not in results.table:
        return results
    jobs = results.table.job.fillna("").str.replace(SEED_OVERRIDE_PATTERN, "", regex=True).str.strip()
    table = results.table.assign(job=jobs.where(jobs != ""))
    return replace(results, table=table)


def average_ridge_seeds(rows: pd.DataFrame, key_columns: Sequence[str]) -> pd.DataFrame:
    """Return one row for each value of `key_columns`, with the number of its seeds in the column `seed_count`.

    Where there are several, a metric is their mean, and its standard error is that over the seeds. Few seeds
    can agree by chance, so it is at least the error that their trials imply. A value that no seed changes has none.
    """
    if "seed" not in rows or rows.seed.nunique() < 2:
        return rows
    groups = rows.groupby([column for column in key_columns if column in rows], sort=False, dropna=False)
    seed_counts = groups.seed.transform("nunique")
    averaged_rows = rows.assign(seed_count=seed_counts)
    for metric in rows.columns.intersection(RIDGE_METRICS):
        averaged_rows[metric] = groups[metric].transform("mean")
        standard_errors = groups[metric].transform("std") / seed_counts**0.5
        if f"{metric}_se" in rows:
            trial_errors = groups[f"{metric}_se"].transform("mean") / seed_counts**0.5
            standard_errors = standard_errors.combine(trial_errors, np.fmax)
        is_constant = standard_errors <= ROUNDING_TOLERANCE * averaged_rows[metric].abs()
        averaged_rows[f"{metric}_se"] = standard_errors.mask(is_constant)
    return averaged_rows[groups.cumcount() == 0]


def count_seeds(rows: pd.DataFrame) -> int:
    """Return the smallest number of seeds that `average_ridge_seeds` merged into one of `rows`."""
    return int(rows.seed_count.min()) if "seed_count" in rows else 1


def pool_classifier_seeds(rows: pd.DataFrame, swept_columns: Sequence[str]) -> pd.DataFrame:
    """Return the `rows` of one problem and training size, with the repeats of all seeds numbered consecutively.

    Under protocol=paper each seed is one model, so its bootstrap draws are averaged, and the protocol becomes `seeds`.
    """
    if "seed" not in rows or rows.seed.nunique() < 2:
        return rows
    if rows.protocol.iloc[0] == "paper":
        key_columns = [column for column in ("seed", "augment", *swept_columns) if column in rows]
        groups = rows.groupby(key_columns, dropna=False)
        metrics = rows.columns.intersection(["accuracy", "balanced_accuracy"])
        means = {metric: groups[metric].transform("mean") for metric in metrics}
        rows = rows.assign(protocol="seeds", **means)[rows["repeat"] == 0]
    if "reduced" in rows:
        rows = rows.assign(reduced=rows.reduced + f", for each of {rows.seed.nunique()} seeds")
    return rows.assign(repeat=rows.groupby(["seed", "repeat"]).ngroup())
