"""The rules and splits that daug infers by chance, from small tables whose rows are independent and satisfy no rule."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.splits.near_duplicates import add_near_duplicates
from daug_cli.data.tabular.options import ReadOptions
from daug_cli.data.user import open_data
from daug_cli.rules.inference import infer_rules

ROW_COUNT = 50
TABLE_COUNT_PER_KIND = 500
TABLE_KINDS = ("independent columns", "correlated columns")
COLUMN_TYPES = ("normal", "log-normal", "age", "count", "binary", "rating", "category", "integer", "date")
DECIMAL_COUNT = 3


def _generate_column(rng: np.random.Generator, latent: np.ndarray) -> ArrayLike:
    """Return a column, (rows,), of a random type.

    Except for `integer` and `date`, it increases with `latent`, (rows,), which is standard normal.
    """
    scale = 10.0 ** rng.integers(-1, 3)
    match COLUMN_TYPES[rng.integers(len(COLUMN_TYPES))]:
        case "normal":
            return (scale * (latent + rng.uniform(-3, 3))).round(DECIMAL_COUNT)
        case "log-normal":
            return (scale * np.exp(latent)).round(DECIMAL_COUNT)
        case "age":
            return (45 + 15 * latent).round().astype(int)
        case "count":
            return rng.poisson(rng.uniform(0.5, 8) * np.exp(0.3 * latent))
        case "binary":
            return (latent > rng.uniform(-1.3, 1.3)).astype(int)
        case "rating":
            return (3 + 1.2 * latent).round().clip(1, 5).astype(int)
        case "category":
            level_count = rng.integers(2, 13)
            codes = (level_count * (0.5 + latent / 4)).clip(0, level_count - 1).astype(int)
            return [f"level {code}" for code in codes]
        case "integer":
            digit_count = rng.integers(1, 5)
            return rng.integers(0, 10**digit_count, len(latent))
        case _:  # date
            return pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 900, len(latent)), "D")


def generate_table(kind: str, index: int) -> pd.DataFrame:
    """Return a table of `ROW_COUNT` rows, whose target `y` is real if `index` is odd and otherwise a class.

    The columns of a table of the kind "correlated columns" share one factor with the target.
    """
    rng = create_numpy_rng("chance", kind, index)
    loading = rng.uniform(0.3, 0.9) if kind == "correlated columns" else 0
    factor = rng.normal(size=ROW_COUNT)
    columns = {}
    for column_index in range(rng.integers(2, 21)):
        latent = loading * factor + (1 - loading**2) ** 0.5 * rng.normal(size=ROW_COUNT)
        columns[f"x{column_index}"] = _generate_column(rng, latent)
    target = factor + rng.normal(size=ROW_COUNT)
    columns["row_id"] = rng.permutation(ROW_COUNT)
    columns["gender_id"] = rng.integers(1, 3, ROW_COUNT)
    columns["y"] = target.round(DECIMAL_COUNT) if index % 2 else np.where(target > 0, "high", "low")
    return pd.DataFrame(columns)


def score_table(kind: str, index: int) -> dict[str, object]:
    """Return the row of chance.csv for one generated table: the kinds of its inferred split and rules."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        generate_table(kind, index).to_csv(path, index=False)
        user_data = open_data(path, ReadOptions(target="y"))
    plan = add_near_duplicates(user_data.plan_split(), user_data.data.train)
    rules = infer_rules(user_data.data.train).rules
    return {"kind": kind, "index": index, "split": plan.kind, "rules": " ".join(rule.kind for rule in rules)}


def list_jobs() -> list[tuple[str, int]]:
    """Return the arguments of `score_table` for every table."""
    return [(kind, index) for kind in TABLE_KINDS for index in range(TABLE_COUNT_PER_KIND)]
