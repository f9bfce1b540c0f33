"""A table with strongly correlated, skewed columns."""

import numpy as np
import pandas as pd


def make_allometric_table(row_count=300):
    """Return three noisy powers of one latent size, an independent column `other`, and a target `y`."""
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.25, row_count)
    noise = np.exp(rng.normal(0, 0.03, (4, row_count)))
    inputs = pd.DataFrame({"length": size, "width": 0.8 * size, "weight": size**3, "other": rng.normal(size=row_count)})
    target = 10 * size + rng.normal(size=row_count)
    return (inputs * noise.T).round(4).assign(y=target.round(2))
