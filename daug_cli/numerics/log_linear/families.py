"""Log-linear families: the distributions whose θ is zero outside a set of free elements, the origin being the first."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np
lazy from torch import Tensor

from daug_cli.core.errors import DaugError
from daug_cli.numerics.array_namespace import convert_like, convert_to_numpy, get_namespace, take_columns
from daug_cli.numerics.log_linear.coordinates import KroneckerMap, build_cumulative_sum_matrix, build_helmert_matrix

MAX_POSET_ELEMENT_COUNT = 5000


def _mark_nonzero_coordinates(shape: Sequence[int]) -> np.ndarray:
    """Return booleans, (modes, cells): whether each coordinate of each cell is non-zero."""
    return np.indices(shape, np.int32).reshape(len(shape), -1) > 0


def count_parameters(shape: Sequence[int], order: int) -> int:
    """Return the number of parameters with at most `order` non-zero coordinates, the origin included."""
    cell_orders = _mark_nonzero_coordinates(shape).sum(0)
    return int((cell_orders <= order).sum())


class GridFamily[Array: (np.ndarray, Tensor)]:
    """The interactions among up to `order` modes of a tensor, or within each set of modes in `interactions`.

    Its methods take arrays with the library and device of `prototype`, which is float64.
    """

    def __init__(
        self,
        shape: Sequence[int],
        order: int | None = None,
        interactions: Iterable[Sequence[int]] | None = None,
        *,
        prototype: Array,
    ) -> None:
        xp = get_namespace(prototype)
        self.shape = tuple(shape)
        self.cell_count = math.prod(shape)
        mode_count = len(shape)
        is_nonzero = _mark_nonzero_coordinates(shape)
        cell_orders = is_nonzero.sum(0)
        if interactions is None:
            if not isinstance(order, int | np.integer) or not 1 <= order <= mode_count:
                raise DaugError(f"order={order} is impossible for shape {self.shape}; choose from 1 to {mode_count}")
            is_free = cell_orders <= order
        else:
            is_free = cell_orders <= 1
            for modes in interactions:
                if not set(modes) <= set(range(mode_count)):
                    raise DaugError(f"interaction {modes} names a missing mode; use modes 0 to {mode_count - 1}")
                involves_other_modes = np.delete(is_nonzero, list(modes), axis=0).any(0)
                is_free |= ~involves_other_modes
        self.has_independent_modes = bool(cell_orders[is_free].max() <= 1)
        self.free_indices: Array = xp.asarray(np.flatnonzero(is_free), device=prototype.device)  # (parameters,)
        self.free_mask: Array = convert_like(is_free, prototype)  # (cells,)
        self.parameter_count = len(self.free_indices)
        self._cumulative_sum: KroneckerMap[Array] = KroneckerMap(shape, build_cumulative_sum_matrix, prototype)

        # With few parameters, one dense product takes fewer operations than a product with each Kronecker factor.
        self._design_matrix: Array | None = None  # (parameters, cells)
        total_factor_size = sum(len(factor) for factor in self._cumulative_sum.factors)
        if self.parameter_count <= total_factor_size:
            self._design_matrix = self.compute_log_density(convert_like(np.eye(self.parameter_count), prototype))

    def compute_log_density(self, theta: Array) -> Array:
        """Return the unnormalised log-densities, (batch, cells), of the free `theta`, (batch, parameters)."""
        if self._design_matrix is not None:
            return theta @ self._design_matrix
        full_theta = get_namespace(theta).zeros((len(theta), self.cell_count), dtype=theta.dtype, device=theta.device)
        full_theta[:, self.free_indices] = theta
        return self._cumulative_sum.map_rows(full_theta)

    def compute_eta(self, q: Array) -> Array:
        """Return the free η, (batch, parameters), of `q`, (batch, cells)."""
        if self._design_matrix is not None:
            return q @ self._design_matrix.T
        return self._cumulative_sum.map_rows(q, transposed=True)[:, self.free_indices]

    def compute_hessian(self, q: Array) -> Array:
        """Return Σ_x q(x) [x ≥ i] [x ≥ j], (batch, parameters, parameters), for `q`, (batch, cells).

        It equals η at the join of i and j, their element-wise maximum.
        """
        full_eta = self._cumulative_sum.map_rows(q, transposed=True)
        return take_columns(full_eta, self._join_indices).reshape(len(q), self.parameter_count, self.parameter_count)

    @cached_property
    def _join_indices(self) -> Array:
        """The flat cell index of the join of each pair of free elements, (parameters²,)."""
        free_coordinates = np.unravel_index(convert_to_numpy(self.free_indices), self.shape)
        join_indices = np.zeros((self.parameter_count, self.parameter_count), int)
        for mode_size, coordinates in zip(self.shape, free_coordinates, strict=True):
            join_indices = join_indices * mode_size + np.maximum.outer(coordinates, coordinates)
        return convert_like(join_indices.ravel(), self.free_indices)

    def project_onto_span(self, f: Array) -> Array:
        """Return the orthogonal projection of `f`, (batch, cells), onto the log-densities of the family.

        In the basis of Helmert contrasts, the projection is a multiplication by `free_mask`.
        """
        helmert_map = KroneckerMap(self.shape, build_helmert_matrix, f)
        contrasts = helmert_map.map_rows(f)
        contrasts *= get_namespace(f).asarray(self.free_mask, dtype=f.dtype)
        return helmert_map.map_rows(contrasts, transposed=True)


def _compute_order_relation(element_count: int, edges: Sequence[tuple[int, int]]) -> tuple[np.ndarray, int]:
    """Return the booleans [a ≥ b], (elements, elements), that `edges` imply, and the least element."""
    predecessors: dict[int, list[int]] = {element: [] for element in range(element_count)}
    for lower, upper in edges:
        predecessors[upper].append(lower)
    try:
        ascending_elements = list(TopologicalSorter(predecessors).static_order())
    except CycleError as error:
        raise DaugError(f"the edges form the cycle {error.args[1]}; remove one of them") from error
    is_at_least = np.eye(element_count, dtype=bool)
    for element in ascending_elements:
        is_at_least[element] |= is_at_least[predecessors[element]].any(0)
    least_element = ascending_elements[0]
    if not is_at_least[:, least_element].all():
        raise DaugError("the poset has no least element; add edges from one element to all the other minimal ones")
    return is_at_least, least_element


class PosetFamily[Array: (np.ndarray, Tensor)]:
    """A family on a small poset with a least element. Elements are numbered from 0, and an edge (a, b) means a < b.

    `prototype` is as for `GridFamily`.
    """

    def __init__(
        self,
        element_count: int,
        edges: Iterable[tuple[int, int]],
        free_elements: Iterable[int],
        *,
        prototype: Array,
    ) -> None:
        if element_count > MAX_POSET_ELEMENT_COUNT:
            raise DaugError(
                f"a poset may have {MAX_POSET_ELEMENT_COUNT:,} elements and this has {element_count:,}; use a grid"
            )
        edges = list(edges)
        free_element_set = set(free_elements)
        endpoints = {endpoint for edge in edges for endpoint in edge}
        unknown_elements = (free_element_set | endpoints) - set(range(element_count))
        if unknown_elements:
            raise DaugError(
                f"the poset names element {unknown_elements.pop()!r}; number its elements 0 to {element_count - 1}"
            )
        is_at_least, least_element = _compute_order_relation(element_count, edges)
        free_indices = [least_element]
        free_indices += sorted(free_element_set - {least_element})
        self.cell_count = element_count
        self.parameter_count = len(free_indices)
        self._design_matrix: Array = convert_like(is_at_least[:, free_indices], prototype)  # (cells, parameters)

    def compute_log_density(self, theta: Array) -> Array:
        """Return the unnormalised log-densities, (batch, cells), of the free `theta`, (batch, parameters)."""
        return theta @ self._design_matrix.T

    def compute_eta(self, q: Array) -> Array:
        """Return the free η, (batch, parameters), of `q`, (batch, cells)."""
        return q @ self._design_matrix

    def compute_hessian(self, q: Array) -> Array:
        """Return Σ_x q(x) [x ≥ i] [x ≥ j], (batch, parameters, parameters), for `q`, (batch, cells)."""
        return get_namespace(q).stack([(self._design_matrix.T * row) @ self._design_matrix for row in q])


type Family[Array: (np.ndarray, Tensor)] = GridFamily[Array] | PosetFamily[Array]
