"""Seeded input files for the recorded commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from PIL import Image

PLUGIN_SOURCE = """
import numpy as np
import torch

from daug_cli.augment.generator import NewRows, RowGenerator
from daug_cli.augment.scheme import ClosedForm
from daug_cli.data.dataset import Dataset, Samples, Source
from daug_cli.study import Cell, Outcome


class Jitter:
    def __init__(self, sigma):
        self.sigma = sigma

    def sample(self, x, y, rng):
        return x + self.sigma * torch.randn(x.shape, generator=rng), y

    def closed_form(self, x, y):
        return ClosedForm(1.0, y, self.sigma**2)


class Shrink(RowGenerator):
    def fit(self, train, context):
        def draw(anchors, rng):
            x = train.take(anchors).values()
            return NewRows(x + rng.uniform(0, 0.2) * (train.centre - x), train.y[anchors], anchors[:, None])

        return draw


class Squares:
    def build(self, x, rng):
        return lambda x: np.hstack([x, x**2])


class Blobs(Source):
    def load(self, data_dir, seed):
        y = np.arange(120) % 2
        return Dataset(Samples(np.random.default_rng(seed).normal(y[:, None], 1, (120, 5)), y, "table", ("a", "b")))


class Linear:
    def build(self, shape, classes):
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(0.1), torch.nn.Linear(shape[0], classes))


class RowCount:
    def check(self, study, name):
        pass

    def cells(self, study, name):
        return [Cell(name, lambda scratch: Outcome([{"estimator": name, "row_count": len(study.data.train)}]))]
"""
PLUGIN_CONFIGS = {
    "augment/jitter": "jitter: {_target_: recorded_plugins.Jitter, sigma: 0.3}",
    "augment/shrink": "shrink: {_target_: recorded_plugins.Shrink}",
    "features/squares": "_target_: recorded_plugins.Squares",
    "dataset/blobs": "_target_: recorded_plugins.Blobs",
    "model/linear": "_target_: recorded_plugins.Linear",
    "estimator/row_count": "row_count: {_target_: recorded_plugins.RowCount}",
}


def build_table(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return a table with numbers, a category, dates, missing values, a point mass, a sum and two targets."""
    table = pd.DataFrame(rng.normal(size=(row_count, 3)).round(3), columns=["a", "b", "c"])
    table["colour"] = rng.choice(["red", "green", "blue"], row_count)
    table["fee"] = np.where(rng.random(row_count) < 0.4, 0, rng.gamma(2, 10, row_count)).round(2)
    table["net"] = rng.gamma(5, 20, row_count).round(2)
    table["gross"] = (table.fee + table.net).round(2)
    table["born"] = pd.Timestamp("1980-01-01") + pd.to_timedelta(rng.integers(9000, size=row_count), "D")
    table["price"] = (2 * table.a + table.b**2 + rng.normal(size=row_count)).round(2)
    table["label"] = np.where(table.a + table.c + rng.normal(size=row_count) > 0.6, "yes", "no")
    table.loc[rng.random(row_count) < 0.1, "b"] = np.nan
    return table


def write_tables(directory: Path, rng: np.random.Generator) -> None:
    table = build_table(70, rng)
    table.to_csv(directory / "table.csv", index=False)
    table.to_csv(directory / "semicolon.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    table.to_excel(directory / "table.xlsx", index=False)
    table.to_parquet(directory / "table.parquet")
    build_table(60, rng).to_csv(directory / "test.csv", index=False)
    build_table(90, rng).assign(patient_id=np.arange(90) // 3).to_csv(directory / "groups.csv", index=False)
    series = build_table(90, rng).drop(columns="born").assign(date=pd.date_range("2024-01-01", periods=90))
    series["price"] = (series.price + rng.normal(size=90).cumsum() * 3).round(2)
    series.to_csv(directory / "series.csv", index=False)
    np.savez(directory / "arrays.npz", x=rng.normal(size=(60, 6)), y=np.arange(60) % 3)
    np.savez(directory / "pixels.npz", x=rng.integers(256, size=(40, 8, 8), dtype=np.uint8), y=np.arange(40) % 2)


def write_media(directory: Path, rng: np.random.Generator) -> None:
    times = np.arange(4000) / 8000
    for label, name in enumerate(("low", "high")):
        (directory / "images" / name).mkdir(parents=True)
        (directory / "clips" / name).mkdir(parents=True)
        for index in range(12):
            coarse_pixels = rng.integers(180, size=(4, 4, 3), dtype=np.uint8) + 20 * label
            Image.fromarray(coarse_pixels).resize((40, 36)).save(directory / "images" / name / f"{index}.png")
            frequency = rng.normal(400 + 150 * label, 90)
            clip = 0.4 * np.sin(2 * np.pi * frequency * times) + rng.normal(0, 0.05, len(times))
            soundfile.write(directory / "clips" / name / f"{index}.wav", clip, 8000)


def write_inputs(directory: Path) -> None:
    """Write every file that a recorded command reads into `directory`."""
    rng = np.random.default_rng(0)
    write_tables(directory, rng)
    write_media(directory, rng)
    (directory / "recorded_plugins.py").write_text(PLUGIN_SOURCE)
    for name, text in PLUGIN_CONFIGS.items():
        path = directory / "plugins" / f"{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
