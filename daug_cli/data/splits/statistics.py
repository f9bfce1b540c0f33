"""Measures of dependence among rows: within groups, and along time."""

import math

import numpy as np
lazy import pandas as pd

from daug_cli.data.split_plan import renumber_groups

MIN_GROUP_COUNT = 10
MAX_GROUP_SIZE_RATIO = 2  # to the size of the groups, if they were equal and as few as is allowed
PERMUTATION_COUNT = 999
MAX_TESTED_ROW_COUNT = 2000
MAX_TESTED_OUTPUT_COUNT = 4
LAG_WINDOW_EXPONENTS = 0, 0.35, 0.6  # a lag window is this power of the length of the series


def is_grouping(codes: np.ndarray, min_group_count: int = MIN_GROUP_COUNT) -> bool:
    """Return whether the ids `codes`, (rows,) with -1 for none, repeat and are too many for a category like gender."""
    group_sizes = np.bincount(codes[codes >= 0], minlength=1)
    has_enough_groups = np.count_nonzero(group_sizes) >= min_group_count
    return bool(has_enough_groups and 1 < group_sizes.max() <= MAX_GROUP_SIZE_RATIO * len(codes) / min_group_count)


def separate_missing_ids(codes: np.ndarray) -> np.ndarray:
    """Return `codes`, (rows,), as groups numbered from 0, with a separate group for each row whose code is -1."""
    distinct_negative_codes = -1 - np.arange(len(codes))
    return renumber_groups(np.where(codes < 0, distinct_negative_codes, codes))


def measure_clustering(groups: np.ndarray, values: np.ndarray) -> float:
    """Return the adjusted R² of `groups`, (rows,), averaged over the non-constant columns of `values`, (rows, columns).

    It is the fraction of the variance that lies between groups, beyond chance. NaN counts as its column's mean.
    """
    known_counts = np.isfinite(values).sum(0).clip(1)
    centred = np.nan_to_num(values - np.nansum(values, 0) / known_counts)
    total_squares = np.square(centred).sum(0)
    group_sizes = np.bincount(groups)
    row_count = len(groups)
    group_count = len(group_sizes)
    if not total_squares.any() or group_count == row_count:
        return 0.0
    group_sums = np.zeros((group_count, values.shape[1]))
    np.add.at(group_sums, groups, centred)
    between_squares = (np.square(group_sums) / group_sizes[:, None]).sum(0)
    within_squares = total_squares - between_squares
    is_varying = total_squares > 0
    within_fractions = within_squares[is_varying] / total_squares[is_varying]
    adjusted_fractions = within_fractions * (row_count - 1) / (row_count - group_count)
    return float(1 - adjusted_fractions.mean())


def measure_smoothness(groups: np.ndarray, values: np.ndarray) -> float:
    """Return the correlation between the ranked means of consecutive `groups`, (rows,).

    It is averaged over the columns of `values`, (rows, columns).
    """
    ranked_means = pd.DataFrame(values).groupby(groups).mean().rank()
    with np.errstate(all="ignore"):  # a constant column has no correlation
        return float(ranked_means.corrwith(ranked_means.shift()).mean())


def _build_rank_series(targets: np.ndarray) -> np.ndarray:
    """Return the centred ranks of `targets`, (rows, outputs), as float32 means of blocks of rows, (blocks, outputs)."""
    ranks = pd.DataFrame(targets).rank().to_numpy()
    row_count, output_count = ranks.shape
    block_size = math.ceil(row_count / MAX_TESTED_ROW_COUNT)
    blocks = ranks[row_count % block_size :].reshape(-1, block_size, output_count)
    series = blocks.mean(1)
    return (series - series.mean(0)).astype(np.float32)


def compute_autocorrelation_p_value(times: np.ndarray, targets: np.ndarray) -> float:
    """Return the p-value of positive autocorrelation in `targets`, (rows, outputs), ordered by `times`, (rows,).

    It is a permutation test on ranks, at a short, a medium and a long lag window. Rows of equal time are shuffled,
    since a file is often sorted by its target.
    """
    rng = np.random.default_rng(0)
    tie_breakers = rng.random(len(times))
    order = np.lexsort((tie_breakers, times))
    series = _build_rank_series(targets[order][:, :MAX_TESTED_OUTPUT_COUNT])

    permutations = np.tile(np.arange(len(series)), (1 + PERMUTATION_COUNT, 1))
    permutations[1:] = rng.permuted(permutations[1:], axis=1)  # the first stays the observed order
    permuted_series = series[permutations]
    cumulative_sums = permuted_series.cumsum(1)
    windows = sorted({round(len(series) ** exponent) for exponent in LAG_WINDOW_EXPONENTS})
    z_scores = []
    for window in windows:
        preceding_sums = cumulative_sums[:, :-1].copy()
        preceding_sums[:, window:] -= cumulative_sums[:, : -1 - window]
        products = np.einsum("prk,prk->p", permuted_series[:, 1:], preceding_sums)
        null_products = products[1:]
        z_scores.append((products - null_products.mean()) / (null_products.std() or 1))
    max_z_scores = np.max(z_scores, axis=0)
    return float((max_z_scores >= max_z_scores[0]).mean())
