"""Maps from a latent distribution and its neighbours' distributions to a new distribution."""

import numpy as np
lazy from torch import Tensor

from daug_cli.numerics.array_namespace import compute_softmax, get_namespace
from daug_cli.numerics.log_linear.families import GridFamily
from daug_cli.numerics.log_linear.projection import BatchTracker, project_onto_family


def decode_as_stated[Array: (np.ndarray, Tensor)](latent: Array, neighbours: Array, family: GridFamily[Array]) -> Array:
    """Return the distributions, (batch, cells), that the paper's text defines.

    The free θ of `family` are the mean over `neighbours`, (batch, k, cells), and the other η are those of `latent`,
    (batch, cells). The free indices are a down-set, so their θ fix q there up to a factor, and the other η fix q
    everywhere else.
    """
    xp = get_namespace(latent)
    free_proportions = compute_softmax(xp.log(neighbours[:, :, family.free_indices]).mean(1))
    free_mass = xp.sum(latent[:, family.free_indices], axis=1, keepdims=True)
    q = xp.asarray(latent, copy=True)
    q[:, family.free_indices] = free_proportions * free_mass
    return q


def decode_neighbour_mean[Array: (np.ndarray, Tensor)](neighbours: Array) -> Array:
    """Return the mean, (batch, cells), of `neighbours`, (batch, k, cells), to which the authors' code converges."""
    return neighbours.mean(1)


def decode_inverse[Array: (np.ndarray, Tensor)](
    latent: Array, neighbours: Array, family: GridFamily[Array], track_batches: BatchTracker = iter
) -> Array:
    """Return distributions, (batch, cells), whose projections onto `family` are `latent`, (batch, cells).

    Of those, each is the nearest to the mean of its `neighbours`, (batch, k, cells).
    """
    log_q = project_onto_family(latent, family, neighbours.mean(1), track_batches)
    return get_namespace(log_q).exp(log_q)
