"""The division of a population into strata of rows with similar leverage."""

import numpy as np

from daug_cli.core.parallel import map_in_threads, split_into_batches
from daug_cli.numerics.ridge.pencil import compute_inverse_root
from daug_cli.ridge.population import Population

RELATIVE_SHIFT = 0.03  # of the mean eigenvalue; a small shift also distinguishes the rows that have rare features


def compute_leverages(population: Population) -> np.ndarray:
    """Return φᵀ(Σ + cI)⁻¹φ for each row, (rows,)."""
    gram = population.train_moments.gram
    shift = RELATIVE_SHIFT * np.trace(gram) / len(gram) or 1.0
    root = compute_inverse_root(gram + shift * np.eye(len(gram))).astype(np.float32)  # only the order matters

    def compute_batch(batch_slice: slice) -> np.ndarray:
        x, _ = population.encode_rows(batch_slice)
        whitened = population.compute_features(x).astype(np.float32) @ root
        return np.vecdot(whitened, whitened)

    batch_slices = split_into_batches(population.row_count, population.batch_row_count)
    return np.concatenate(list(map_in_threads(compute_batch, batch_slices)))


def split_into_strata(population: Population, stratum_count: int) -> list[Population]:
    """Return `stratum_count` strata of equal size, or one for each row if there are fewer, in order of leverage."""
    rows = compute_leverages(population).argsort(kind="stable")
    strata = np.array_split(rows, min(stratum_count, len(rows)))
    return [population.select_rows(np.sort(stratum)) for stratum in strata]
