"""`+exp=pnl_energy`: many-body fits of synthetic matrices, and their approximation errors."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy import cos, pi, sin

from daug_cli.core.seeds import create_numpy_rng
from daug_cli.result_rows import EnergyRow, Record
from daug_cli.settings import Count, NonNegative, Settings
from daug_cli.study import Cell, Outcome, Study
lazy from daug_cli.numerics.log_linear.many_body import many_body

SIDE_LENGTH = 28
MATRIX_SHAPE = (SIDE_LENGTH, SIDE_LENGTH)
SERIES_SIDE_LENGTH = 32
TENSOR_SHAPE = (7, 2, 2, 7, 2, 2)  # of a matrix, for the fits of higher orders
MIN_ENTRY = 1  # keeps the synthetic matrices positive
TOTAL_RANGE = (800, 1200)  # of the sum of a coupled matrix


def _sample_wave(positions: np.ndarray, amplitude: float, max_frequency: int, rng: np.random.Generator) -> np.ndarray:
    """Return a positive sinusoid of `positions`, which are in [0, 1), with a random frequency from 2 and any phase."""
    frequency = rng.integers(2, max_frequency + 1)
    phase = rng.random()
    return 1 + amplitude * sin(2 * pi * (frequency * positions + phase))


def _sample_coupled_matrix(strength: float, rng: np.random.Generator) -> np.ndarray:
    """Return a matrix, (side, side), in which `strength` scales a term that couples the indices i and j."""
    i, j = np.indices(MATRIX_SHAPE)
    waves = _sample_wave(i / SIDE_LENGTH, 0.7, 4, rng) * _sample_wave(j / SIDE_LENGTH, 0.7, 4, rng)
    coupling = 0.4 * sin(pi * (i + j) / SIDE_LENGTH)
    coupling += 0.3 * cos(2 * pi * i / SIDE_LENGTH) * cos(2 * pi * j / SIDE_LENGTH)
    coupling += 0.2 * sin(2 * pi * i * j / SIDE_LENGTH**2)
    matrix = (50 * waves * (1 + strength * coupling)).clip(MIN_ENTRY)
    return matrix * rng.uniform(*TOTAL_RANGE) / matrix.sum()


def _sample_time_series(rng: np.random.Generator) -> np.ndarray:
    """Return a series with one period in each row, (side, side), whose slow trend couples the rows and columns."""
    i, j = np.indices((SERIES_SIDE_LENGTH, SERIES_SIDE_LENGTH)) / SERIES_SIDE_LENGTH
    waves = _sample_wave(i, 0.5, 3, rng) * _sample_wave(j, 0.5, 3, rng)
    return (50 * waves * (1 + 0.7 * sin(pi * (i + j)) + 0.4 * cos(pi * (i - j)))).clip(MIN_ENTRY)


def _build_separability_pair() -> np.ndarray:
    """Return a product of a row wave and a column wave, and then a non-separable matrix, (2, side, side)."""
    i, j = np.indices(MATRIX_SHAPE)
    separable = 100 * (1 + 1.2 * sin(6 * pi * i / SIDE_LENGTH)) * (1 + 1.2 * cos(6 * pi * j / SIDE_LENGTH))
    envelope = 30 * (1 + 0.3 * sin(4 * pi * i / SIDE_LENGTH)) * (1 + 0.3 * cos(4 * pi * j / SIDE_LENGTH))
    radius = np.hypot(i - SIDE_LENGTH / 2, j - SIDE_LENGTH / 2)
    radial_wave = sin(2 * pi * radius / SIDE_LENGTH)
    coupling = 1 + 0.8 * sin(2 * pi * (i + j) / 8) + 0.6 * cos(2 * pi * (i - j) / 12) + 0.5 * radial_wave
    return np.array([separable, envelope * coupling]).clip(MIN_ENTRY)


def _interpolate_matrices(start: np.ndarray, end: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Return paths, (weights, side, side), from `start` to `end`, (side, side), by the label of their series."""
    t = weights[:, None, None]
    geometric_means = start ** (1 - t) * end**t  # θ is linear in log p
    totals = (1 - t) * start.sum() + t * end.sum()
    return {
        "in θ": geometric_means * totals / geometric_means.sum((1, 2), keepdims=True),
        "in pixels": (1 - t) * start + t * end,
    }


def _fit_matrices(matrices: np.ndarray, order: int, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return the many-body fits of `matrices`, (matrices, side, side), as tensors of any `shape`, with equal totals."""
    distributions = np.asarray(many_body(matrices.reshape(-1, *shape or matrices.shape[1:]), order))
    return distributions.reshape(matrices.shape) * matrices.sum((1, 2), keepdims=True)


def _stack_with_fits(matrices: np.ndarray) -> np.ndarray:
    """Return `matrices` at index 0, and their fits of orders 1 and 2 at those indices, (3, matrices, side, side)."""
    return np.array([matrices, _fit_matrices(matrices, 1), _fit_matrices(matrices, 2)])


def _build_error_records(
    estimator: str, study: str, series: str, x_values: Iterable[float], matrices: np.ndarray, fits: np.ndarray
) -> list[Record]:
    """Return one record for each of `x_values`, with the errors of `fits` to `matrices`, (matrices, side, side)."""
    mean_squared_errors = np.square(matrices - fits).mean((1, 2))
    divergences = (matrices * np.log(matrices / fits)).sum((1, 2)) / matrices.sum((1, 2))
    return [
        EnergyRow(estimator=estimator, study=study, series=series, x=x, mse=mse, kl=max(kl, 0)).to_record()
        for x, mse, kl in zip(x_values, mean_squared_errors, divergences, strict=True)
    ]


class Energy(Settings):
    """Measures the error of many-body fits by coupling strength, along paths of `steps` steps, and by order."""

    strengths: list[NonNegative]
    steps: Count

    def check(self, study: Study, name: str) -> None:
        """Accept every study, since this estimator generates its own data."""

    def cells(self, study: Study, name: str) -> list[Cell]:
        """Return one cell, which computes all the fits."""
        return [Cell(name, partial(self._compute_outcome, study.seed, name))]

    def _compute_outcome(self, seed: int, name: str, checkpoint_directory: Path) -> Outcome:
        rng = create_numpy_rng(seed, "energy")
        coupled_matrices = np.array([_sample_coupled_matrix(strength, rng) for strength in self.strengths])
        start_matrix = _sample_coupled_matrix(0, rng)
        end_matrix = _sample_coupled_matrix(1, rng)
        weights = np.linspace(0, 1, self.steps + 1)
        paths = _interpolate_matrices(start_matrix, end_matrix, weights)
        separability_pair = _build_separability_pair()
        coupled_fits = _stack_with_fits(coupled_matrices)
        arrays = {
            "energy/strength": coupled_fits,
            "energy/separability": _stack_with_fits(separability_pair),
            "energy/interpolation": np.array(list(paths.values())),
            "energy/time_series": _stack_with_fits(_sample_time_series(rng)[None])[:, 0],
        }

        records = []
        for order in (1, 2):
            fits = coupled_fits[order]
            records += _build_error_records(name, "strength", f"{order}-body", self.strengths, coupled_matrices, fits)
        for series, path in paths.items():
            records += _build_error_records(name, "interpolation", series, weights, path, _fit_matrices(path, 1))
        order_series = {"non-separable": separability_pair[1:], f"a = {self.strengths[-1]:g}": coupled_matrices[-1:]}
        for series, matrices in order_series.items():
            for order in range(1, len(TENSOR_SHAPE) + 1):
                fits = _fit_matrices(matrices, order, TENSOR_SHAPE)
                records += _build_error_records(name, "order", series, [order], matrices, fits)
        return Outcome(records, arrays)
