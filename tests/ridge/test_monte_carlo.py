"""Simulated fits and risks, against scikit-learn."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from daug_cli.augment.adapters import InputAugmenter
from daug_cli.augment.elementwise import Masking
from daug_cli.features.extractor import FeatureMapExtractor
from daug_cli.features.maps import Identity, RandomFourier, RandomMlp
from daug_cli.ridge.monte_carlo import SimulationTrial, simulate_risks
from daug_cli.ridge.plan import AugmentationPlan
from tests.ridge.populations import FIXED_GAIN_SCHEMES, OUTPUT_COUNT, RANDOM_GAIN_SCHEMES, build_population

AUGMENTERS = [InputAugmenter(scheme) for scheme in FIXED_GAIN_SCHEMES + RANDOM_GAIN_SCHEMES]
RIDGES = [1e-4, 1e-3, 1e-2, 0.1, 1.0]


def fit_materialised_copies(population, trial, plan, alpha, ridge):
    """Return scikit-learn's θ, (p, outputs), for the trial's rows and their copies."""
    x, y = population.encode_rows(trial.row_indices)
    copy_phi, copy_y = population.sample_copies(plan.augmenter, trial.row_indices, plan.copy_count, trial.copy_seed)
    block_weights = [1 - alpha] + [alpha / plan.copy_count] * plan.copy_count
    weights = np.repeat(block_weights, len(x)) / len(x)
    model = Ridge(alpha=ridge, fit_intercept=False)
    model.fit(np.vstack([population.compute_features(x), *copy_phi]), np.vstack([y, *copy_y]), weights)
    return model.coef_.T


@pytest.mark.parametrize("augmenter", AUGMENTERS)
@pytest.mark.parametrize("feature_map", [Identity(), RandomMlp(widths=(12, 70)), RandomFourier(width=20)])
def test_sampled_fit_equals_scikit_learn_on_materialised_copies(augmenter, feature_map):
    population = build_population(extractor=FeatureMapExtractor(feature_map))
    trial = SimulationTrial(population, 15, RIDGES, seed=0, trial_index=0)
    plan = AugmentationPlan(augmenter, copy_count=3, alphas=[0.3, 1.0])
    for alpha, theta in zip(plan.alphas, trial.fit_plan(plan), strict=True):
        for ridge_index, ridge in enumerate(RIDGES):
            expected = fit_materialised_copies(population, trial, plan, alpha, ridge)
            np.testing.assert_allclose(theta[:, ridge_index], expected, atol=1e-8)


@pytest.mark.parametrize("augmenter", AUGMENTERS)
@pytest.mark.parametrize("n", [4, 20])
def test_closed_form_fit_is_the_limit_of_many_copies(augmenter, n):
    alpha = 0.6
    ridge = 0.1
    population = build_population()
    trial = SimulationTrial(population, n, [ridge], seed=0, trial_index=0)
    (theta,) = trial.fit_plan(AugmentationPlan(augmenter, np.inf, [alpha]))
    expected = fit_materialised_copies(population, trial, AugmentationPlan(augmenter, 20_000, [alpha]), alpha, ridge)
    np.testing.assert_allclose(theta[:, 0], expected, atol=0.004)


def predict_with_expected_masking(population, row_indices, keep, alpha, ridge):
    """Return scikit-learn's predictions for the raw test rows, (rows, outputs), under the expected masking loss.

    That loss is the loss of the mean copies, keep·x, plus that of one row with target 0 for each input's variance.
    """
    mean_x = population.train.x.mean(0)
    mean_y = population.train.y.mean(0)
    x = population.train.x[row_indices] - mean_x
    y = population.train.y[row_indices] - mean_y
    n, input_count = x.shape
    variance_rows = np.diag(np.sqrt(keep * (1 - keep) * np.square(x).sum(0)))
    weights = np.repeat([1 - alpha, alpha, alpha], [n, n, input_count]) / n
    model = Ridge(alpha=ridge, fit_intercept=False)
    model.fit(
        np.vstack([x, keep * x, variance_rows]), np.vstack([y, y, np.zeros((input_count, OUTPUT_COUNT))]), weights
    )
    return model.predict(population.test.x - mean_x) + mean_y


def estimate_bias(errors):
    """Return the unbiased estimate of the mean predictor's risk from `errors`, (trials, rows, outputs).

    Distinct trials are independent, so the product of their errors has the squared mean error as its expectation.
    """
    return np.mean([first * second for first, second in combinations(errors, 2)])


def test_simulated_risk_equals_that_of_scikit_learn_fits_on_raw_test_rows():
    n = 10
    keep = 0.7
    alpha = 0.5
    ridge = 0.1
    trial_count = 23
    group_count = 10
    population = build_population()
    plan = AugmentationPlan(InputAugmenter(Masking(keep=keep)), np.inf, [alpha])

    ((risk,),) = simulate_risks(population, [plan], n, [ridge], trial_count, seed=0)

    trials = [SimulationTrial(population, n, [ridge], 0, trial_index) for trial_index in range(trial_count)]
    predictions = [predict_with_expected_masking(population, trial.row_indices, keep, alpha, ridge) for trial in trials]
    errors = np.array(predictions) - population.test.y
    losses = np.square(errors).mean((1, 2))
    assert risk.risk == pytest.approx(losses.mean())
    assert risk.risk_se == pytest.approx(losses.std(ddof=1) / trial_count**0.5)
    assert risk.variance == pytest.approx(np.var(predictions, axis=0, ddof=1).mean())
    assert risk.bias == pytest.approx(estimate_bias(errors))

    groups = np.arange(trial_count) % group_count
    jackknife_biases = [estimate_bias(errors[groups != group]) for group in range(group_count)]
    assert risk.bias_se == pytest.approx(np.sqrt((group_count - 1) * np.var(jackknife_biases)))
