"""Measures of the fidelity of new rows: their distance to real rows, their correlations, and their detectability."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.metrics import roc_auc_score

from daug_cli.augment.generator import NewRows
from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import group_duplicates
from daug_cli.numerics.neighbours import find_nearest_points
from daug_cli.rules.rule_set import RuleSet, mask_sentinels

MAX_QUERY_ROW_COUNT = 1000
MAX_CORRELATED_COLUMN_COUNT = 500
MIN_CORRELATED_ROW_COUNT = 10
MIN_RELATIVE_VARIANCE = 1e-12  # of a column's sum of squares; below it the column is constant up to rounding
MAX_FOREST_ROW_COUNT = 2000
TREE_COUNT = 100
HALF_SPLIT_COUNT = 3


def count_exact_copies(train: Samples, x: np.ndarray) -> int:
    """Return how many rows of `x`, (rows, *sample shape) in original units, equal the inputs of a row of `train`."""
    all_x = np.concatenate([train.x, train.convert_to_stored(x)])
    groups = group_duplicates(np.nan_to_num(all_x, nan=np.inf, copy=False))  # numbered by first occurrence
    last_real_group = groups[: len(train)].max()
    return int((groups[len(train) :] <= last_real_group).sum())


def _sample_queries(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rows[rng.permutation(len(rows))[:MAX_QUERY_ROW_COUNT]]


def measure_distances(train: Samples, x: np.ndarray, rng: np.random.Generator) -> tuple[float, float] | None:
    """Return the median standardised distance to the nearest real row from a new row, and from another real row.

    `x` is (rows, *sample shape) in original units. The result is None if `train` has fewer than 2 distinct rows.
    """
    _, distinct_indices = np.unique(group_duplicates(train.x), return_index=True)
    if len(distinct_indices) < 2:
        return None
    real_points = train.standardise_rows(train.take(distinct_indices).values()).astype(np.float32)
    new_points = train.standardise_rows(_sample_queries(x, rng)).astype(np.float32)

    def measure_median_distance(points: np.ndarray, neighbour_rank: int) -> float:
        queries = _sample_queries(points, rng)
        neighbours = find_nearest_points(queries, real_points, neighbour_rank)[:, -1]
        return float(np.median(np.linalg.norm(queries - real_points[neighbours], axis=1)))

    new_distance = measure_median_distance(new_points, neighbour_rank=1)
    real_distance = measure_median_distance(real_points, neighbour_rank=2)  # a real row's nearest is itself
    return new_distance, real_distance


@dataclass(frozen=True)
class CorrelationChange:
    """The correlation between two columns in the real rows and in the new rows."""

    columns: tuple[int, int]  # indices into the cell matrix
    real: float
    new: float

    @property
    def size(self) -> float:
        """The absolute difference between the two correlations."""
        return abs(self.new - self.real)


def _compute_correlations(values: np.ndarray) -> np.ndarray:
    """Return Pearson's correlations, (columns, columns), each over the rows of `values` in which neither is NaN."""
    is_known = np.isfinite(values).astype(np.float64)
    means = np.nansum(values, 0) / is_known.sum(0).clip(1)
    centred = np.nan_to_num(values - means)
    # Entry (i, j) of each matrix is a statistic of column i over the rows in which column j is also known.
    row_counts = is_known.T @ is_known
    sums = centred.T @ is_known
    with np.errstate(all="ignore"):
        square_sums = np.square(centred).T @ is_known
        centred_square_sums = square_sums - sums**2 / row_counts
        centred_square_sums[centred_square_sums <= MIN_RELATIVE_VARIANCE * square_sums] = np.nan
        centred_product_sums = centred.T @ centred - sums * sums.T / row_counts
        correlations = centred_product_sums / np.sqrt(centred_square_sums * centred_square_sums.T)
    return np.where(row_counts >= MIN_CORRELATED_ROW_COUNT, correlations, np.nan)


def find_largest_correlation_change(
    rules: RuleSet, real_cells: np.ndarray, new_cells: np.ndarray
) -> CorrelationChange | None:
    """Return the largest difference in a correlation between two cell matrices, (rows, columns), if any is defined.

    It compares numeric columns, always including the last, which is the target of a regression.
    """
    numeric_columns = np.flatnonzero(~rules.table.schema.is_category)
    columns = np.union1d(numeric_columns[: MAX_CORRELATED_COLUMN_COUNT - 1], numeric_columns[-1:])
    real_correlations = _compute_correlations(mask_sentinels(real_cells, rules.rules)[:, columns])
    new_correlations = _compute_correlations(mask_sentinels(new_cells, rules.rules)[:, columns])
    is_lower_triangle = np.tri(len(columns), dtype=bool)
    changes = np.where(is_lower_triangle, np.nan, abs(new_correlations - real_correlations))
    if not np.isfinite(changes).any():
        return None
    first, second = np.unravel_index(np.nanargmax(changes), changes.shape)
    column_pair = (int(columns[first]), int(columns[second]))
    return CorrelationChange(column_pair, real_correlations[first, second], new_correlations[first, second])


def _build_discriminator_data(pair: Sequence[Samples | NewRows]) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs and targets, (rows, inputs + outputs), of real and then new rows, and labels of 1 for new."""
    real_rows, new_rows = pair
    features = np.concatenate([np.column_stack([rows.x, rows.y]) for rows in pair])
    return features, np.repeat([0, 1], [len(real_rows.x), len(new_rows.x)])


def score_discriminator(train_pair: Sequence[Samples | NewRows], test_pair: Sequence[Samples | NewRows]) -> float:
    """Return the ROC AUC of a random forest that classifies rows as real or new. A pair is real rows, then new ones."""
    train_x, train_y = _build_discriminator_data(train_pair)
    test_x, test_y = _build_discriminator_data(test_pair)
    offset = np.nan_to_num(np.fmin.reduce(train_x))  # the forest uses float32, too coarse for a date in seconds
    forest = RandomForestClassifier(TREE_COUNT, random_state=0).fit(train_x - offset, train_y)
    return float(roc_auc_score(test_y, forest.predict_proba(test_x - offset)[:, 1]))


def measure_detectability(
    train: Samples, groups: np.ndarray, generate: Callable[[Samples, np.ndarray], NewRows], rng: np.random.Generator
) -> float:
    """Return the mean ROC AUC of a discriminator that is trained on one half of the rows and scored on the other.

    The halves keep `groups`, (rows,), whole. `generate(half, anchors)` draws from one half alone, so every new row is
    in the same half as all its parents.
    """

    def sample_pair(half: Samples) -> tuple[Samples, NewRows]:
        anchors = rng.permutation(len(half))[:MAX_FOREST_ROW_COUNT]
        return half.take(anchors), generate(half, anchors)

    scores = []
    for _ in range(HALF_SPLIT_COUNT):
        is_first_half_group = rng.permutation(groups.max() + 1) % 2 == 0
        is_first_half = is_first_half_group[groups]
        first_pair = sample_pair(train.take(is_first_half))
        second_pair = sample_pair(train.take(~is_first_half))
        scores += [score_discriminator(first_pair, second_pair), score_discriminator(second_pair, first_pair)]
    return float(np.mean(scores))
