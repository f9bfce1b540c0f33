"""MNIST inpainting with masking at 20 values of λ, against scikit-learn on materialised copies."""

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from daug_cli.augment.adapters import InputAugmenter
from daug_cli.augment.elementwise import Masking
from daug_cli.data.dataset import Samples
from daug_cli.data.tasks import Inpainting
from daug_cli.features.extractor import IDENTITY_EXTRACTOR, FeatureMapExtractor
from daug_cli.features.maps import RandomMlp
from daug_cli.numerics.ridge.equivalent import EquivalentSolver, Solution
from daug_cli.numerics.ridge.solve import compute_block_weights
from daug_cli.ridge.equivalent import solve_grid
from daug_cli.ridge.moments import compute_closed_form_moments
from daug_cli.ridge.monte_carlo import simulate_risks
from daug_cli.ridge.plan import AugmentationPlan
from daug_cli.ridge.population import Population
from experiments.bench.data import load_benchmark_samples
from experiments.bench.timing import measure_seconds, print_comparison

RIDGES = list(np.logspace(-4, 1, 20))
ASPECT_RATIOS = (0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4, 5.5, 8, 12)
COPY_COUNT = 10
ALPHA = 0.5
AUGMENTER = InputAugmenter(Masking(keep=0.8))
TRIAL_COUNT = 8
GRID_TRIAL_COUNT = 20  # the simulation that one evaluation of the equivalent replaces
RANDOM_FEATURE_CASES = ((100, 100, 40), (759, 759, 8), (4000, 300, 2))  # p, n and the trial count
# A loop of `Ridge` fits is timed only below these sizes.
LOOP_SAMPLE_SIZE_LIMIT = 200
LOOP_FEATURE_COUNT_LIMIT = 1000


def time_scikit_learn_trial(population: Population, n: int, includes_loop: bool = True) -> float:
    """Return the seconds of the faster of `RidgeCV` and a `Ridge` loop, excluding sampling and scoring."""
    row_indices = np.random.default_rng(0).integers(population.row_count, size=n)
    x, y = population.encode_rows(row_indices)
    copy_phi, copy_y = population.sample_copies(AUGMENTER, row_indices, COPY_COUNT, seed=0)
    z = np.vstack([population.compute_features(x), *copy_phi])
    t = np.vstack([y, *copy_y])
    weights = compute_block_weights(ALPHA, COPY_COUNT).repeat(n) / n

    def fit_each_ridge() -> None:
        for ridge in RIDGES:
            Ridge(ridge, fit_intercept=False).fit(z, t, weights)

    durations = [measure_seconds(lambda: RidgeCV(RIDGES, fit_intercept=False).fit(z, t, weights), budget_seconds=1)]
    if includes_loop:
        durations.append(measure_seconds(fit_each_ridge, budget_seconds=1))
    return min(durations)


def time_daug_trial(population: Population, n: int, copy_count: float, trial_count: int = TRIAL_COUNT) -> float:
    """Return the seconds of one simulated trial, including sampling and scoring."""
    _ = population.test_moments  # cached before the timing
    plan = AugmentationPlan(AUGMENTER, copy_count, [ALPHA])
    return measure_seconds(lambda: simulate_risks(population, [plan], n, RIDGES, trial_count, seed=0)) / trial_count


def benchmark_trials(population: Population) -> None:
    """Print the timings of one trial at n = p, with sampled copies and with the closed form."""
    n = population.feature_count
    reference_seconds = time_scikit_learn_trial(population, n)
    sampled_seconds = time_daug_trial(population, n, COPY_COUNT)
    print_comparison(f"A trial at n = p = {n}, {COPY_COUNT} copies", sampled_seconds, reference_seconds)
    closed_form_seconds = time_daug_trial(population, n, np.inf)
    print_comparison("The same with closed-form moments", closed_form_seconds, reference_seconds)


def benchmark_equivalent(population: Population) -> None:
    """Print the timing of the deterministic equivalent over the grid, including its moments."""
    sample_sizes = [round(population.feature_count / ratio) for ratio in ASPECT_RATIOS]

    def solve_equivalent() -> list[Solution]:
        solver = EquivalentSolver(compute_closed_form_moments(population, AUGMENTER), population.test_moments)
        return list(solve_grid(solver, sample_sizes, RIDGES, [ALPHA], np.inf))

    trial_seconds = sum(time_scikit_learn_trial(population, n, n < LOOP_SAMPLE_SIZE_LIMIT) for n in sample_sizes)
    job = f"`equivalent` at {len(RIDGES)} λ by {len(ASPECT_RATIOS)} ratios, against {GRID_TRIAL_COUNT} trials at each"
    print_comparison(job, measure_seconds(solve_equivalent), GRID_TRIAL_COUNT * trial_seconds)


def benchmark_random_features(images: Samples) -> None:
    """Print the timing of one trial for each of `RANDOM_FEATURE_CASES`."""
    for feature_count, n, trial_count in RANDOM_FEATURE_CASES:
        extractor = FeatureMapExtractor(RandomMlp(widths=(feature_count,)))
        population = Population(images, images, Inpainting(), extractor, seed=0)
        daug_seconds = time_daug_trial(population, n, COPY_COUNT, trial_count)
        reference_seconds = time_scikit_learn_trial(population, n, feature_count < LOOP_FEATURE_COUNT_LIMIT)
        job = f"A trial with tanh features, p = {feature_count:,}, n = {n}, {COPY_COUNT} copies"
        print_comparison(job, daug_seconds, reference_seconds)


def main() -> None:
    """Print the ridge benchmarks."""
    _, images = load_benchmark_samples("mnist")
    population = Population(images, images, Inpainting(), IDENTITY_EXTRACTOR, seed=0)
    benchmark_trials(population)
    benchmark_equivalent(population)
    benchmark_random_features(images)
