"""Finding rows that are copies of each other, up to noise or compression.

Where rows have a smooth density in D dimensions, the ratio r of the distances to the m-th and the next neighbour has
r^(m D) uniform on [0, 1]. A row with m copies has a far smaller ratio: a *gap* at rank m. Dense data has no such gap,
so its rows are never chained into one group.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from daug_cli.core.parallel import map_in_threads, split_into_batches
from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import group_duplicates
from daug_cli.data.split_plan import SplitPlan, renumber_groups
from daug_cli.data.splits.statistics import separate_missing_ids

NEIGHBOUR_COUNT = 32
MAX_DIMENSION = 128  # wider rows are projected at random, which changes distances by about 6%
MAX_PARTITION_SIZE = 10_000  # larger sets are halved along random directions, which keeps the time linear
OVERLAP_DIVISOR = 20  # each half extends past the median by this part of the set, so that a pair at the cut is in one
MIN_ROW_COUNT = 10
MAX_DISTANCE_RATIO = 0.7
GAP_SIGNIFICANCE = 1e-3  # the probability, for each row, of a gap under a smooth density
MAX_GROUP_FRACTION = 0.25  # of the rows of a class; a larger cluster is structure to be learnt
EMBEDDING_BATCH_ENTRY_COUNT = 2**20
DISTANCE_BATCH_ENTRY_COUNT = 2**19
# These keep logarithms and quotients finite.
MIN_RELATIVE_SQUARED_DISTANCE = 1e-12  # of the mean squared norm
MIN_SQUARED_DISTANCE = 1e-300
MIN_MEDIAN_GAP = 1e-9


def _label_components(sources: np.ndarray, destinations: np.ndarray, node_count: int) -> np.ndarray:
    """Return the connected component, (node_count,), of each node. The two ends of the edges are each (edges,)."""
    adjacency = coo_array((np.ones(len(sources)), (sources, destinations)), (node_count, node_count))
    _, components = connected_components(adjacency, directed=False)
    return components


def _join_groups(first_groups: np.ndarray, second_groups: np.ndarray) -> np.ndarray:
    """Return the finest grouping, (rows,), that splits no group of either argument. All are numbered from 0."""
    row_count = len(first_groups)
    if np.array_equal(first_groups, np.arange(row_count)):  # the usual case, which need not import SciPy's graphs
        _, first_row_indices, group_indices = np.unique(second_groups, return_index=True, return_inverse=True)
        return renumber_groups(first_row_indices[group_indices])
    # Each group is a node, and each row is an edge between its two groups.
    components = _label_components(first_groups, row_count + second_groups, 2 * row_count)
    return renumber_groups(components[first_groups])


def _embed_rows(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """Return standardised rows, (rows, at most MAX_DIMENSION)."""
    samples = samples.impute_missing_values()
    entry_count = samples.x[0].size
    projection = None
    if entry_count > MAX_DIMENSION:
        projection = rng.standard_normal((entry_count, MAX_DIMENSION), np.float32)
    embedded_batches = []
    for batch in split_into_batches(len(samples), EMBEDDING_BATCH_ENTRY_COUNT // entry_count):
        rows = samples.standardise_rows(samples.take(batch).values())
        if projection is not None:
            rows = rows.astype(np.float32) @ projection
        embedded_batches.append(rows)
    return np.concatenate(embedded_batches, dtype=np.float64)


def _partition_points(points: np.ndarray, indices: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield overlapping subsets of `indices` into `points`, (points, dimension), of at most `MAX_PARTITION_SIZE`."""
    if len(indices) <= MAX_PARTITION_SIZE:
        yield indices
        return
    direction = rng.standard_normal(points.shape[1])
    sorted_indices = indices[(points[indices] @ direction).argsort()]
    midpoint = len(indices) // 2
    overlap = len(indices) // OVERLAP_DIVISOR
    yield from _partition_points(points, sorted_indices[: midpoint + overlap], rng)
    yield from _partition_points(points, sorted_indices[midpoint - overlap :], rng)


def _find_neighbours(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of each point's nearest neighbours and their increasing distances, (points, neighbours)."""
    neighbour_count = min(NEIGHBOUR_COUNT, len(points) - 1)
    squared_norms = np.vecdot(points, points)

    def search_batch(batch: slice) -> tuple[np.ndarray, np.ndarray]:
        # |a - b|² = |a|² - 2 a·b + |b|², and |a|² does not affect the order of the neighbours of a.
        partial_distances = -2 * points[batch] @ points.T
        partial_distances += squared_norms
        np.fill_diagonal(partial_distances[:, batch], np.inf)  # a point is not its own neighbour
        indices = partial_distances.argpartition(neighbour_count - 1)[:, :neighbour_count]
        squared_distances = np.take_along_axis(partial_distances, indices, 1) + squared_norms[batch, None]
        order = squared_distances.argsort(stable=True)
        return np.take_along_axis(indices, order, 1), np.take_along_axis(squared_distances, order, 1)

    batches = split_into_batches(len(points), DISTANCE_BATCH_ENTRY_COUNT // len(points))
    results = list(map_in_threads(search_batch, batches))
    indices = np.concatenate([batch_indices for batch_indices, _ in results])
    squared_distances = np.concatenate([batch_distances for _, batch_distances in results])
    lower_bound = MIN_RELATIVE_SQUARED_DISTANCE * squared_norms.mean() + MIN_SQUARED_DISTANCE
    return indices, np.sqrt(squared_distances.clip(lower_bound))


def _count_copies(distances: np.ndarray, max_dimension: int) -> np.ndarray:
    """Return the rank of each point's largest gap, (points,), or 0, from increasing distances, (points, neighbours)."""
    log_gaps = np.diff(np.log(distances), axis=1)
    ranks = np.arange(1, log_gaps.shape[1] + 1)
    # Under a smooth density, ranks * log_gaps is exponential with rate D, so its median is log(2) / D.
    median_gap = max(float(np.median(ranks * log_gaps)), MIN_MEDIAN_GAP)
    dimension = min(np.log(2) / median_gap, max_dimension)

    is_large = log_gaps > -np.log(MAX_DISTANCE_RATIO)
    is_significant = dimension * ranks * log_gaps > -np.log(GAP_SIGNIFICANCE / len(ranks))
    is_close = distances[:, :-1] < MAX_DISTANCE_RATIO * np.median(distances[:, -1])
    is_small_group = ranks < MAX_GROUP_FRACTION * len(distances)
    is_gap = is_large & is_significant & is_close & is_small_group
    largest_gap_ranks = ranks[np.where(is_gap, log_gaps, 0).argmax(1)]
    return np.where(is_gap.any(1), largest_gap_ranks, 0)


def _find_near_duplicate_pairs(points: np.ndarray) -> np.ndarray:
    """Return the index pairs, (pairs, 2), of `points`, (points, dimension), that lie within each other's gap."""
    point_count, dimension = points.shape
    neighbour_indices, distances = _find_neighbours(points)
    copy_counts = _count_copies(distances, dimension)
    is_copy = np.arange(neighbour_indices.shape[1]) < copy_counts[:, None]
    point_indices, _ = np.nonzero(is_copy)
    copy_indices = neighbour_indices[is_copy]
    pair_keys = point_indices * point_count + copy_indices
    reversed_pair_keys = copy_indices * point_count + point_indices
    is_mutual = np.isin(reversed_pair_keys, pair_keys)
    return np.column_stack([point_indices, copy_indices])[is_mutual]


def _split_large_clusters(clusters: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return `clusters`, (rows,), with a separate index for each row of a cluster that is too large to be copies.

    Such a cluster has over two rows, and over `MAX_GROUP_FRACTION` of the rows, of one of `strata`, (rows,).
    """
    cluster_strata = renumber_groups(clusters * (strata.max() + 1) + strata)
    size_limits = np.maximum(2, MAX_GROUP_FRACTION * _get_group_sizes(strata))
    large_clusters = clusters[_get_group_sizes(cluster_strata) > size_limits]
    return separate_missing_ids(np.where(np.isin(clusters, large_clusters), -1, clusters))


def _get_group_sizes(groups: np.ndarray) -> np.ndarray:
    """Return the size of each row's group, (rows,), for the non-negative `groups`, (rows,)."""
    return np.bincount(groups)[groups]


def group_near_duplicates(samples: Samples) -> np.ndarray:
    """Return a group index, (rows,), numbered by first appearance, that a row shares with its near-duplicates."""
    duplicate_groups = group_duplicates(samples.x)
    _, distinct_indices = np.unique(duplicate_groups, return_index=True)
    distinct_samples = samples.take(distinct_indices)
    if len(distinct_samples) < MIN_ROW_COUNT:
        return duplicate_groups

    rng = np.random.default_rng(0)
    points = _embed_rows(distinct_samples, rng)
    partitions = _partition_points(points, np.arange(len(points)), rng)
    pairs = np.concatenate([indices[_find_near_duplicate_pairs(points[indices])] for indices in partitions])
    if not len(pairs):
        return duplicate_groups

    clusters = _label_components(pairs[:, 0], pairs[:, 1], len(points))
    clusters = _split_large_clusters(clusters, distinct_samples.strata)
    _, first_member_indices = np.unique(clusters, return_index=True)
    return renumber_groups(first_member_indices[clusters])[duplicate_groups]


def add_near_duplicates(plan: SplitPlan, samples: Samples) -> SplitPlan:
    """Return `plan` with the groups of near-duplicate `samples` joined.

    A time split is returned unchanged, since later rows may legitimately repeat earlier ones.
    """
    if plan.kind == "time":
        return plan
    groups = _join_groups(group_near_duplicates(samples), plan.groups)
    is_joined = _get_group_sizes(groups) > _get_group_sizes(plan.groups)
    return replace(plan, groups=groups, near_duplicate_count=int(is_joined.sum()))
