"""Support for code that runs on NumPy arrays and on torch tensors. On arrays, it never imports torch.

Such code calls the functions that both libraries name alike through `xp = get_namespace(array)`, as in the array API.
This module has the operations that only torch provides, or for which torch has a faster kernel.
"""

from typing import Any

import numpy as np
lazy import torch
lazy from torch import Tensor

type Namespace = Any  # the module `numpy` or `torch`


def get_namespace[Array: (np.ndarray, Tensor)](array: Array) -> Namespace:
    """Return the module to which `array` belongs."""
    return np if isinstance(array, np.ndarray) else torch


def get_device_type[Array: (np.ndarray, Tensor)](array: Array) -> str:
    """Return the type of the device that stores `array`, such as `cpu` or `cuda`."""
    return "cpu" if isinstance(array, np.ndarray) else array.device.type


def is_readable_on_host[Array: (np.ndarray, Tensor)](array: Array) -> bool:
    """Return whether reading the values of `array` neither synchronises a GPU nor breaks a traced graph."""
    return isinstance(array, np.ndarray) or (array.is_cpu and not torch.compiler.is_compiling())


def convert_like[Array: (np.ndarray, Tensor)](values: np.ndarray, prototype: Array) -> Array:
    """Return `values` with the library, dtype and device of `prototype`. The result may share their memory."""
    return get_namespace(prototype).asarray(values, dtype=prototype.dtype, device=prototype.device)


def convert_to_numpy[Array: (np.ndarray, Tensor)](array: Array) -> np.ndarray:
    """Return `array` as a NumPy array, which shares its memory if that is on the CPU."""
    return array if isinstance(array, np.ndarray) else array.numpy(force=True)


def take_columns[Array: (np.ndarray, Tensor)](matrix: Array, indices: Array) -> Array:
    """Return the columns `indices`, (count,), of `matrix`, (rows, columns), as a row-major matrix, (rows, count)."""
    if isinstance(matrix, np.ndarray):
        return matrix.take(indices, axis=1)
    return matrix.gather(1, indices.expand(len(matrix), -1))


def add_product[Array: (np.ndarray, Tensor)](total: Array, left: Array, right: Array) -> None:
    """Add `left * right`, which broadcasts to the shape of `total`, to `total` in place."""
    if isinstance(total, np.ndarray):
        total += left * right
    else:
        total.addcmul_(left, right)


def interpolate_linearly[Array: (np.ndarray, Tensor)](start: Array, end: Array, weights: Array) -> Array:
    """Return the points at the fractions `weights` of the way from `start` to `end`. The three shapes broadcast."""
    if isinstance(start, np.ndarray):
        return start + weights * (end - start)
    return start.lerp(end, weights)


def compute_sigmoid[Array: (np.ndarray, Tensor)](logits: Array) -> Array:
    """Return 1 / (1 + exp(-logits)), of the shape of `logits`, without overflow."""
    if isinstance(logits, np.ndarray):
        return (1 + np.tanh(logits / 2)) / 2
    return logits.sigmoid()


def compute_softmax[Array: (np.ndarray, Tensor)](logits: Array) -> Array:
    """Return the distributions, (rows, columns), that are proportional to the exponential of each row of `logits`."""
    if isinstance(logits, np.ndarray):
        weights = np.exp(logits - logits.max(1, keepdims=True))
        return weights / weights.sum(1, keepdims=True)
    return logits.softmax(1)


def compute_log_softmax[Array: (np.ndarray, Tensor)](logits: Array) -> Array:
    """Return the logarithm of `compute_softmax(logits)`, (rows, columns), without underflow."""
    if isinstance(logits, np.ndarray):
        shifted_logits = logits - logits.max(1, keepdims=True)
        return shifted_logits - np.log(np.exp(shifted_logits).sum(1, keepdims=True))
    return logits.log_softmax(1)


def _factorise_separately(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the result of `factorise_cholesky`, with the root of the diagonal for each matrix that fails."""
    factors = np.empty_like(matrices)
    is_factorised = np.ones(len(matrices), bool)
    for index, matrix in enumerate(matrices):
        try:
            factors[index] = np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            factors[index] = np.diag(np.sqrt(matrix.diagonal()))
            is_factorised[index] = False
    return factors, is_factorised


def factorise_cholesky[Array: (np.ndarray, Tensor)](matrices: Array) -> tuple[Array, Array]:
    """Return the lower factors of the symmetric `matrices`, both (batch, n, n), and whether each succeeded, (batch,).

    A matrix that is not positive definite gets a lower triangular matrix that is not its factor.
    """
    if isinstance(matrices, np.ndarray):
        try:
            return np.linalg.cholesky(matrices), np.ones(len(matrices), bool)
        except np.linalg.LinAlgError:  # it does not identify the matrix
            return _factorise_separately(matrices)
    factors, error_codes = torch.linalg.cholesky_ex(matrices.mT)  # LAPACK's column-major order avoids a transposition
    return factors, error_codes == 0


def _solve_by_substitution(matrices: np.ndarray, vectors: np.ndarray, is_upper: bool) -> np.ndarray:
    """Return the result of `solve_triangular`. NumPy has no such solver, and SciPy's loops over a batch in Python."""
    size = vectors.shape[1]
    solutions = np.empty_like(vectors)
    for index in reversed(range(size)) if is_upper else range(size):
        solved_slice = slice(index + 1, size) if is_upper else slice(index)
        solved_terms = np.einsum("bi,bi->b", matrices[:, index, solved_slice], solutions[:, solved_slice])
        solutions[:, index] = (vectors[:, index] - solved_terms) / matrices[:, index, index]
    return solutions


def solve_triangular[Array: (np.ndarray, Tensor)](matrices: Array, vectors: Array, is_upper: bool) -> Array:
    """Return the solutions, (batch, n), for the triangular `matrices`, (batch, n, n), and `vectors`, (batch, n)."""
    if isinstance(matrices, np.ndarray):
        return _solve_by_substitution(matrices, vectors, is_upper)
    return torch.linalg.solve_triangular(matrices, vectors[..., None], upper=is_upper)[..., 0]
