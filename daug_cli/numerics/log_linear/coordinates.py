"""The dual coordinates of a distribution on a grid of indices, which is ordered element-wise.

    log p(x) = Σ_{y ≤ x} θ(y)          η(x) = Σ_{y ≥ x} p(y)

Batches are flattened to (batch, cells), and the shape of the grid is a separate argument.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np
lazy from torch import Tensor

from daug_cli.numerics.array_namespace import Namespace, compute_softmax, get_namespace

# Small modes are merged to about this size, since overhead would dominate a matrix product for each mode of size 2.
TARGET_FACTOR_SIZE = 64
MAX_MERGED_FACTOR_SIZE = 2 * TARGET_FACTOR_SIZE

type MatrixBuilder = Callable[[int], np.ndarray]  # from the size of a mode to a matrix, (size, size)


@lru_cache(maxsize=64)
def _build_factors(
    shape: tuple[int, ...], build_matrix: MatrixBuilder, xp: Namespace, dtype: Hashable, device: Hashable
) -> list:
    """Return the matrices, in `xp`, of the modes of `shape`. Adjacent small ones are merged into Kronecker products."""
    cell_count = math.prod(shape)
    target_factor_count = max(1, math.ceil(math.log(cell_count, TARGET_FACTOR_SIZE)))
    balanced_size = cell_count ** (1 / target_factor_count)
    factors: list = []
    for mode_size in shape:
        factor = xp.asarray(build_matrix(mode_size), dtype=dtype, device=device, copy=True)
        previous_size = len(factors[-1]) if factors else math.inf
        is_within_limit = previous_size * mode_size <= MAX_MERGED_FACTOR_SIZE
        has_enough_factors = len(factors) >= target_factor_count
        improves_balance = previous_size * mode_size**0.5 <= balanced_size
        if is_within_limit and (has_enough_factors or improves_balance):
            factor = xp.kron(factors.pop(), factor)
        factors.append(factor)
    return factors


class KroneckerMap[Array: (np.ndarray, Tensor)]:
    """The linear map that applies `build_matrix(size)` along each mode of arrays like `prototype`."""

    def __init__(self, shape: Sequence[int], build_matrix: MatrixBuilder, prototype: Array) -> None:
        xp = get_namespace(prototype)
        self.factors: list[Array] = _build_factors(tuple(shape), build_matrix, xp, prototype.dtype, prototype.device)

    def map_rows(self, x: Array, transposed: bool = False) -> Array:
        """Return the image of each row of `x`, (batch, cells), under the map or its transpose."""
        batch_shape = x.shape
        stride = 1
        for factor in reversed(self.factors):
            matrix = factor.T if transposed else factor
            size = len(matrix)
            x = x.reshape(-1, size) @ matrix.T if stride == 1 else matrix @ x.reshape(-1, size, stride)
            stride *= size
        return x.reshape(batch_shape)


def build_cumulative_sum_matrix(size: int) -> np.ndarray:
    """Return the lower triangular matrix of ones, (size, size)."""
    return np.tri(size)


def build_difference_matrix(size: int) -> np.ndarray:
    """Return the inverse of the cumulative sum matrix, (size, size)."""
    return np.eye(size) - np.eye(size, k=-1)


def build_helmert_matrix(size: int) -> np.ndarray:
    """Return an orthogonal matrix, (size, size), whose first row is constant and whose other rows are contrasts."""
    contrasts = np.tri(size, k=-1) - np.diag(np.arange(size))
    contrasts[0] = 1
    return contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)


def compute_theta[Array: (np.ndarray, Tensor)](p: Array, shape: Sequence[int]) -> Array:
    """Return θ, (batch, cells), of the distributions `p`, (batch, cells)."""
    log_p = get_namespace(p).log(p)
    return KroneckerMap(shape, build_difference_matrix, p).map_rows(log_p)


def compute_distribution[Array: (np.ndarray, Tensor)](theta: Array, shape: Sequence[int]) -> Array:
    """Return the distributions, (batch, cells), of `theta`, (batch, cells). θ at the origin is ignored."""
    return compute_softmax(KroneckerMap(shape, build_cumulative_sum_matrix, theta).map_rows(theta))


def compute_eta[Array: (np.ndarray, Tensor)](p: Array, shape: Sequence[int]) -> Array:
    """Return η, (batch, cells), of the distributions `p`, (batch, cells)."""
    return KroneckerMap(shape, build_cumulative_sum_matrix, p).map_rows(p, transposed=True)
