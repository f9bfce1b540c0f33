"""The `Moments` of an augmenter on a population, from its closed form or from sampled copies."""

import math

import numpy as np

from daug_cli.augment.protocol import Augmenter
from daug_cli.augment.scheme import ClosedForm
from daug_cli.core.progress import track_task
from daug_cli.numerics.ridge.moments import (
    GENERAL_COEFFICIENTS,
    CopyAccumulator,
    Moments,
    sum_feature_products,
    sum_target_products,
)
from daug_cli.ridge.population import Population

PROBE_ROW_COUNT = 512
PROBE_COPY_COUNT = 4  # two for each of the two deviations
MIN_COPY_COUNT = 2  # of each row, for a sample covariance


def compute_mean_variance(closed_form: ClosedForm, feature_count: int) -> np.ndarray:
    """Return the mean of `closed_form.variance` over the rows, (feature_count,)."""
    if np.ndim(closed_form.variance) == 0:
        return np.full(feature_count, closed_form.variance)
    return np.mean(closed_form.variance, axis=0)


def compute_closed_form_moments(population: Population, augmenter: Augmenter) -> Moments:
    """Return the exact moments of `augmenter`, for which `population.has_closed_form` must be true."""
    gain = augmenter.closed_form(*population.encode_rows(slice(2))).gain
    has_row_gains = np.ndim(gain) > 0

    def compute_sums(batch_slice: slice) -> list[np.ndarray]:
        x, y = population.encode_rows(batch_slice)
        closed_form = augmenter.closed_form(x, y)
        mean_x = closed_form.gain * x
        cross, target_products = sum_target_products((x, mean_x), (y, closed_form.label))
        variance = len(x) * compute_mean_variance(closed_form, x.shape[1])
        copy_grams = sum_feature_products(x, mean_x) if has_row_gains else ()
        return [cross, target_products, variance, *copy_grams]

    cross, target_products, variance, *copy_grams = population.average_over_rows(compute_sums)
    return Moments(
        matrices=[population.train_moments.gram, *copy_grams],
        coefficients=GENERAL_COEFFICIENTS if has_row_gains else np.outer([1, gain], [1, gain])[..., None],
        cross=cross,
        target_products=target_products,
        copy_covariance=variance,
        copy_cross_covariance=np.zeros_like(cross[0, 0]),
        copy_target_variance=0.0,
    )


def estimate_moments(population: Population, augmenter: Augmenter, draw_count: int, seed: object) -> Moments:
    """Return unbiased moments from at least `draw_count` copies in total, and at least two of each row."""
    copy_count = max(MIN_COPY_COUNT, math.ceil(draw_count / population.row_count))

    def compute_sums(batch_slice: slice) -> list[np.ndarray]:
        x, y = population.encode_rows(batch_slice)
        phi = population.compute_features(x)
        copies = CopyAccumulator(phi, y, copy_count)
        batch_seed = (seed, batch_slice.start)
        for copy_phi, copy_y in population.sample_copy_batches(augmenter, batch_slice, copy_count, batch_seed):
            copies.add_copies(copy_phi, copy_y)
        return [
            *sum_feature_products(phi, copies.mean_phi),
            *sum_target_products((phi, copies.mean_phi), (y, copies.mean_y)),
            copies.covariance,
            copies.cross_covariance,
            copies.target_variance,
        ]

    with track_task("sampling moments", None):
        means = population.average_over_rows(compute_sums)
    mixed_gram, mean_copy_gram, cross, target_products, covariance, cross_covariance, target_variance = means
    # The mean of k copies retains 1/k of their covariance.
    mean_copy_gram -= covariance / copy_count
    cross[1, 1] -= cross_covariance / copy_count
    target_products[1, 1] -= target_variance / copy_count
    return Moments(
        matrices=[population.train_moments.gram, mixed_gram, mean_copy_gram],
        coefficients=GENERAL_COEFFICIENTS,
        cross=cross,
        target_products=target_products,
        copy_covariance=covariance,
        copy_cross_covariance=cross_covariance,
        copy_target_variance=float(target_variance),
    )


def sample_probe(population: Population, augmenter: Augmenter, seed: object) -> np.ndarray:
    """Return `Moments.probe`, (3, PROBE_ROW_COUNT, p), for evenly spaced rows."""
    row_indices = np.linspace(0, population.row_count - 1, PROBE_ROW_COUNT).astype(int)
    copy_phi, _ = population.sample_copies(augmenter, row_indices, PROBE_COPY_COUNT, (seed, "probe"))
    x, _ = population.encode_rows(row_indices)
    first_deviation = (copy_phi[0] - copy_phi[1]) / 2**0.5
    second_deviation = (copy_phi[2] - copy_phi[3]) / 2**0.5
    return np.array([population.compute_features(x), first_deviation, second_deviation])
