"""Forecasts from learning curves, against least squares on Gaussian data and on degenerate curves."""

import math
from dataclasses import astuple, replace

import numpy as np
import pytest

from daug_cli.advise.forecast import Forecast, LearningCurve, RiskForecast, forecast_risks

FRACTIONS = np.array([0.25, 0.5, 0.75, 1.0])
FOLD_COUNT = 5
TRAIN_FRACTION = 1 - 1 / FOLD_COUNT
FACTORS = np.array([1, 2, 4])
FEATURE_COUNT = 20


def build_curve(row_losses: np.ndarray, max_risk: float = math.inf) -> LearningCurve:
    """Return the curve of `row_losses`, (sizes, rows), with independent rows of equal weight."""
    row_count = row_losses.shape[1]
    train_sizes = FRACTIONS * TRAIN_FRACTION * row_count
    row_weights = np.full(row_count, 1 / row_count)
    return LearningCurve(train_sizes, row_losses, row_weights, np.arange(row_count), row_count, max_risk)


def sample_scaled_curve(risks: np.ndarray | list[float], row_count: int) -> LearningCurve:
    """Return a curve of squared errors that has exactly `risks`, (sizes,)."""
    squared_errors = np.random.default_rng(0).chisquare(1, row_count)
    return build_curve(np.outer(risks, squared_errors / squared_errors.mean()))


def sample_least_squares_curve(row_count: int, rng: np.random.Generator) -> LearningCurve:
    """Return the cross-validated curve of least squares, with standard normal features and noise."""
    x = rng.normal(size=(row_count, FEATURE_COUNT))
    y = x.sum(1) + rng.normal(size=row_count)
    row_losses = np.empty((len(FRACTIONS), row_count))
    for fold in range(FOLD_COUNT):
        is_held_out = np.arange(row_count) % FOLD_COUNT == fold
        for size_index, fraction in enumerate(FRACTIONS):
            train = rng.permutation(np.flatnonzero(~is_held_out))[: round(fraction * TRAIN_FRACTION * row_count)]
            theta = np.linalg.lstsq(x[train], y[train])[0]
            row_losses[size_index, is_held_out] = (x[is_held_out] @ theta - y[is_held_out]) ** 2
    return build_curve(row_losses)


def compute_least_squares_risks(row_counts: np.ndarray) -> np.ndarray:
    return 1 + FEATURE_COUNT / (row_counts - FEATURE_COUNT - 1)


def tabulate_forecast(curve: LearningCurve) -> np.ndarray:
    """Return the risks, the lower bounds and the upper bounds, (3, factors)."""
    return np.array([astuple(entry)[1:] for entry in forecast_risks(curve).risks]).T


def build_forecast(risks: np.ndarray | list[float]) -> Forecast:
    """Return a forecast from 100 rows with `risks`, (factors,)."""
    return Forecast(tuple(RiskForecast(100 * factor, risk, 0, 1) for factor, risk in zip(FACTORS, risks, strict=True)))


def test_forecasts_are_at_multiples_of_the_row_count():
    forecast = forecast_risks(sample_scaled_curve([4, 3, 2, 1], 50))
    assert [entry.row_count for entry in forecast.risks] == [50, 100, 200]


@pytest.mark.parametrize("row_count", [200, 1000])
def test_intervals_cover_the_least_squares_risk(row_count):
    rng = np.random.default_rng(0)
    tables = np.array([tabulate_forecast(sample_least_squares_curve(row_count, rng)) for _ in range(30)])
    risks, lows, highs = tables.swapaxes(0, 1)
    expected = compute_least_squares_risks(FACTORS * row_count)

    is_covered = (lows <= expected) & (expected <= highs)
    assert is_covered.mean(0).min() >= 0.85
    assert risks.mean(0) == pytest.approx(expected, rel=0.25)


def test_precise_power_law_is_extrapolated():
    curve = sample_scaled_curve(1 + (FRACTIONS * TRAIN_FRACTION) ** -0.5, 100_000)
    risks, lows, highs = tabulate_forecast(curve)
    assert risks == pytest.approx(1 + FACTORS**-0.5, rel=0.03)
    assert (highs / lows).max() < 1.25


@pytest.mark.parametrize("curve_risks", [[1, 1, 1, 1], [0.7, 0.8, 0.9, 1]], ids=["flat", "increasing"])
def test_curve_without_decrease_has_a_flat_forecast(curve_risks):
    curve = sample_scaled_curve(curve_risks, 20_000)
    risks, lows, highs = tabulate_forecast(curve)
    assert risks[-1] == pytest.approx(risks[0], rel=0.05)
    assert lows.max() < 1 < highs.min()
    assert forecast_risks(curve).count_equivalent_rows(0.1) == math.inf


@pytest.mark.parametrize("seed", range(10))
def test_noisy_curve_has_ordered_and_bounded_forecasts(seed):
    rng = np.random.default_rng(seed)
    is_error = rng.random((len(FRACTIONS), 20)) < rng.random((len(FRACTIONS), 1))
    risks, lows, highs = tabulate_forecast(build_curve(is_error.astype(float), max_risk=1))
    assert np.diff(risks).max() <= 0
    assert np.diff([np.zeros(3), lows, risks, highs, np.ones(3)], axis=0).min() >= 0


def test_zero_error_rate_has_a_positive_upper_bound():
    risks, lows, highs = tabulate_forecast(build_curve(np.zeros((len(FRACTIONS), 100)), max_risk=1))
    assert risks.max() < 0.005
    assert lows.max() == 0
    assert 0.005 < highs[0] < 0.05


def test_zero_squared_error_has_zero_forecasts():
    assert not tabulate_forecast(build_curve(np.zeros((len(FRACTIONS), 100)))).any()


def test_constant_losses_have_finite_forecasts():
    risks, _, _ = tabulate_forecast(build_curve(np.full((len(FRACTIONS), 100), 2.0)))
    assert risks == pytest.approx(2, rel=0.05)


def test_few_correlated_groups_widen_the_intervals():
    groups = np.arange(200) // 50
    curve = build_curve(np.outer([1.6, 1.3, 1.1, 1], 1 + groups))
    _, row_lows, row_highs = tabulate_forecast(curve)
    _, group_lows, group_highs = tabulate_forecast(replace(curve, groups=groups))
    assert np.isfinite(group_highs).all()
    assert (group_highs - group_lows > 3 * (row_highs - row_lows)).all()


def test_one_group_has_finite_forecasts():
    curve = replace(sample_scaled_curve([4, 3, 2, 1], 50), groups=np.zeros(50, int))
    assert np.isfinite(tabulate_forecast(curve)).all()


def test_unscored_rows_are_ignored():
    curve = sample_scaled_curve([4, 3, 2, 1], 50)
    padded_curve = replace(
        curve,
        row_losses=np.pad(curve.row_losses, [(0, 0), (0, 10)], constant_values=1e6),
        row_weights=np.pad(curve.row_weights, (0, 10)),
        groups=np.arange(60),
    )
    assert tabulate_forecast(padded_curve) == pytest.approx(tabulate_forecast(curve))


def test_negative_pseudo_losses_act_only_through_weighted_sums():
    curve = replace(sample_scaled_curve([4, 3, 2, 1], 50), groups=np.arange(50) // 2)
    shifted_curve = replace(curve, row_losses=curve.row_losses + np.tile([-10, 10], 25))
    assert tabulate_forecast(shifted_curve) == pytest.approx(tabulate_forecast(curve))


def test_unbounded_forecast_scales_with_the_losses():
    curve = sample_scaled_curve([4, 3, 2, 1], 50)
    scaled_curve = replace(curve, row_losses=1e-9 * curve.row_losses)
    assert 1e9 * tabulate_forecast(scaled_curve) == pytest.approx(tabulate_forecast(curve))


@pytest.mark.parametrize("factor", [1.1, 2, 3, 4, 9.9])
def test_equivalent_rows_invert_a_power_law(factor):
    forecast = build_forecast(0.1 + 0.2 * FACTORS**-0.5)
    assert forecast.count_equivalent_rows(0.2 * (1 - factor**-0.5)) == pytest.approx(100 * (factor - 1))


@pytest.mark.parametrize(
    ("risks", "risk_decrease", "expected"),
    [
        ([0.3, 0.2, 0.15], 0, 0),
        ([0.3, 0.2, 0.15], -0.1, 0),
        ([0.3, 0.2, 0.15], 0.19, math.inf),  # 20 times the rows
        ([0.3, 0.2, 0.15], 0.25, math.inf),  # below the asymptote
        ([0.3, 0.3, 0.3], 0.01, math.inf),
        ([0.75, 0.5, 0.25], 0.5, 300),  # linear in the logarithm of the rows
        ([0.1, 0, 0], 0.1, 100),
        ([0.1, 0, 0], 0.11, math.inf),
    ],
)
def test_equivalent_rows_at_the_limits(risks, risk_decrease, expected):
    assert build_forecast(risks).count_equivalent_rows(risk_decrease) == pytest.approx(expected)
