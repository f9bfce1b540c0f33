"""The time to project one sample, against a dense Newton solver whose design matrix is precomputed."""

from collections.abc import Sequence

import numpy as np

from daug_cli import many_body
from daug_cli.augment.pnl_layout import TensorLayout
from experiments.bench.data import load_benchmark_samples
from experiments.bench.timing import measure_seconds, print_comparison
from experiments.dense_newton import build_design_matrix, solve_dense_newton
from experiments.named import load_dataset_config

# Each is projected at the paper's shape and order.
PRESET_DATASETS = ("cifar10", "speech_commands", "sonar", "bankruptcy", "wine_quality")
MAX_ORDER_BY_MNIST_SHAPE = {(7, 2, 2, 7, 2, 2): 4, (7, 2, 2, 7, 4): 3, (7, 4, 7, 4): 2, (28, 28): 1}
SAMPLE_COUNT = 1000
HIGHER_ORDER_MNIST_SAMPLE_COUNT = 100
PEER_SAMPLE_COUNT = 8
DEFAULT_FLOOR = 1e-5


def load_distributions(dataset_name: str, shape: Sequence[int], sample_count: int) -> tuple[str, np.ndarray]:
    """Return the data set's label, and the distributions, (rows, cells), of up to `sample_count` random samples."""
    label, samples = load_benchmark_samples(dataset_name)
    x = samples.x[np.random.default_rng(0).permutation(len(samples))[:sample_count]]
    floor = load_dataset_config(dataset_name)["preset"]["pnl"].get("floor", DEFAULT_FLOOR)
    p = TensorLayout.fit(x, "global", shape, floor).convert_to_cells(x)
    p /= p.sum(1, keepdims=True)
    return label, p


def benchmark_projection(dataset_name: str, shape: Sequence[int], order: int, sample_count: int) -> None:
    """Print the seconds per sample of both solvers, and the largest difference between their KL divergences."""
    label, p = load_distributions(dataset_name, shape, sample_count)
    peer_p = p[:PEER_SAMPLE_COUNT]
    design_matrix = build_design_matrix(shape, order)
    projections = {}

    def run_daug() -> None:
        projections["daug"] = many_body(p.reshape(-1, *shape), order)

    def run_peer() -> None:
        projections["peer"] = [solve_dense_newton(target, design_matrix) for target in peer_p]

    daug_seconds = measure_seconds(run_daug) / len(p)
    peer_seconds = measure_seconds(run_peer, budget_seconds=1) / PEER_SAMPLE_COUNT
    ratios = projections["daug"].reshape(p.shape)[:PEER_SAMPLE_COUNT] / projections["peer"]
    max_kl_difference = abs((peer_p * np.log(ratios)).sum(1)).max()
    shape_label = "×".join(map(str, shape))
    job = f"{label}, {shape_label}, ℓ = {order}, {len(p):,} samples"
    print_comparison(job, daug_seconds, peer_seconds, f"KL within {max_kl_difference:.0e}")


def main() -> None:
    """Print one table row for each preset, and for each MNIST shape and order of the paper's ablations."""
    for dataset_name in PRESET_DATASETS:
        preset = load_dataset_config(dataset_name)["preset"]["pnl"]
        benchmark_projection(dataset_name, preset["shape"], preset["order"], SAMPLE_COUNT)
    for shape, max_order in MAX_ORDER_BY_MNIST_SHAPE.items():
        for order in range(1, max_order + 1):
            sample_count = SAMPLE_COUNT if order == 1 else HIGHER_ORDER_MNIST_SAMPLE_COUNT
            benchmark_projection("mnist", shape, order, sample_count)
