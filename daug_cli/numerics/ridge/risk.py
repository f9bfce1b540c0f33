"""What every ridge estimator reports about one grid point. The field names are columns of results.csv."""

from dataclasses import dataclass

import numpy as np

from daug_cli.numerics.ridge.moments import SecondMoments


@dataclass(frozen=True)
class Point:
    """A sample size n, a penalty λ, the copies' total weight α, and their number K, which may be infinite."""

    n: int
    ridge: float
    alpha: float
    copies: float


@dataclass(frozen=True)
class Risk:
    """The test error, risk = bias + variance = E y² - 2·alignment + chi, and the standard errors of its terms.

    A field that an estimator cannot compute is NaN.
    """

    risk: float
    risk_se: float = np.nan
    bias: float = np.nan
    variance: float = np.nan
    alignment: float = np.nan
    chi: float = np.nan
    bias_se: float = np.nan
    variance_se: float = np.nan
    alignment_se: float = np.nan
    chi_se: float = np.nan


def compute_risk(mean_theta: np.ndarray, variance: float, test_moments: SecondMoments) -> Risk:
    """Return the risk of an estimator θ̂ from E θ̂, (p, outputs), and the `variance` term of that risk."""
    output_count = mean_theta.shape[1]
    alignment = float(np.vdot(mean_theta, test_moments.cross)) / output_count
    prediction_square = float(np.vdot(mean_theta, test_moments.gram @ mean_theta)) / output_count
    bias = test_moments.target_square - 2 * alignment + prediction_square
    return Risk(bias + variance, bias=bias, variance=variance, alignment=alignment, chi=prediction_square + variance)
