"""`many_body`, the public interface of the projection, for arrays and tensors."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from daug_cli.core.errors import DaugError
from daug_cli.numerics.log_linear.families import Family, GridFamily, PosetFamily
from daug_cli.numerics.log_linear.projection import project_onto_family


def _require_valid_rows(is_valid: Tensor, parameter_name: str, problem: str) -> None:
    """Raise `DaugError` for the first false entry of `is_valid`, which has one entry for each row."""
    if not is_valid.all():
        row_index = int(is_valid.int().argmin())
        raise DaugError(
            f"row {row_index} of {parameter_name} has {problem}; make every value positive, as in x - x.min() + 1e-5"
        )


def _normalise_samples(samples: ArrayLike | Tensor, parameter_name: str) -> Tensor:
    """Return the positive `samples`, (batch, *shape), as float64 distributions, (batch, cells)."""
    if isinstance(samples, Tensor):
        values = samples.detach().double()
    else:
        values = torch.from_numpy(np.array(samples, np.float64, order="C"))
    if values.ndim < 2 or not values.numel():
        raise DaugError(f"{parameter_name} has shape {tuple(values.shape)}; give a non-empty batch, (batch, *shape)")
    cells = values.flatten(1)
    totals = cells.sum(1, keepdim=True)
    _require_valid_rows(totals.isfinite(), parameter_name, "NaN or infinity")
    _require_valid_rows(cells.amin(1) > 0, parameter_name, "a value that is not positive")
    return cells / totals


def many_body(
    x: ArrayLike | Tensor,
    order: int | None = None,
    *,
    interactions: Iterable[Sequence[int]] | None = None,
    edges: Iterable[tuple[int, int]] | None = None,
    free: Iterable[int] | None = None,
    base: ArrayLike | Tensor | None = None,
) -> np.ndarray | Tensor:
    """Return the distribution in a family that is KL-closest to each sample of the positive `x`, (batch, *shape).

    The family is one of:
      order          all interactions among at most that many modes;
      interactions   each mode alone, and each of these sets of modes, such as [(0, 1), (1, 2)];
      edges, free    a poset of the sample's entries, where (a, b) means a < b, and its elements with a free θ.

    With `base`, of x's shape, the family is `base` times those distributions. The result has x's shape, is float64,
    and sums to 1 in each sample. It is a tensor on x's device if x is a tensor, and otherwise an array.
    """
    family_count = sum(argument is not None for argument in (order, interactions, edges))
    if family_count != 1 or (edges is None) != (free is None):
        raise DaugError("give exactly one of order, interactions, or edges with free")
    target = _normalise_samples(x, "x")
    batch_shape = tuple(np.shape(x))
    if base is not None and tuple(np.shape(base)) != batch_shape:
        raise DaugError(f"base has shape {tuple(np.shape(base))}; give it x's shape, {batch_shape}")

    family: Family[Tensor]
    if edges is None or free is None:
        family = GridFamily(batch_shape[1:], order, interactions, prototype=target)
    else:
        family = PosetFamily(target.shape[1], edges, free, prototype=target)
    base_distributions = None if base is None else _normalise_samples(base, "base").to(target)
    q = project_onto_family(target, family, base_distributions).exp_().view(batch_shape)
    return q if isinstance(x, Tensor) else q.numpy()
