"""The risk of a simulated estimator, with its bias, variance and standard errors, from one fit a trial."""

from dataclasses import dataclass

import numpy as np

from daug_cli.numerics.ridge.moments import SecondMoments
from daug_cli.numerics.ridge.risk import Risk

MAX_JACKKNIFE_GROUP_COUNT = 10


@dataclass(frozen=True, eq=False)
class ScoredFit:
    """One trial's contribution to a `RiskAccumulator`."""

    coefficients: np.ndarray  # θ̂ and gram·θ̂, (2, ridges, p, outputs)
    scores: np.ndarray  # alignment and chi, (2, ridges)


def score_fit(theta: np.ndarray, test_moments: SecondMoments) -> ScoredFit:
    """Return the test scores of the fit `theta`, (p, ridges, outputs)."""
    _, ridge_count, output_count = theta.shape
    gram_theta = np.tensordot(test_moments.gram, theta, 1)
    coefficients = np.array([theta.swapaxes(0, 1), gram_theta.swapaxes(0, 1)])
    flat_theta, flat_gram_theta = coefficients.reshape(2, ridge_count, -1)
    score_sums = np.array([flat_theta @ test_moments.cross.ravel(), np.vecdot(flat_theta, flat_gram_theta)])
    return ScoredFit(coefficients, score_sums / output_count)


def _compute_standard_errors(values: np.ndarray) -> np.ndarray:
    """Return the standard errors, (ridges,), of the means of `values`, (trials, ridges). One trial gives NaN."""
    trial_count, ridge_count = values.shape
    if trial_count < 2:
        return np.full(ridge_count, np.nan)
    return values.std(0, ddof=1) / trial_count**0.5


def _decompose_risk(
    risk: np.ndarray, chi: np.ndarray, group_products: np.ndarray, is_group_included: np.ndarray
) -> np.ndarray:
    """Return the bias and the variance, (2, ridges), of the trials in the groups of `is_group_included`, (groups,).

    `risk` and `chi` are (trials, ridges). `group_products`, (ridges, groups, groups), is (Σθ̂)ᵀ gram (Σθ̂) for each pair
    of groups. The variance has the n-1 correction, and the bias is the remainder.
    """
    group_indices = np.arange(len(risk)) % len(is_group_included)
    is_trial_included = is_group_included[group_indices]
    trial_count = is_trial_included.sum()
    if trial_count < 2:
        return np.full((2, risk.shape[1]), np.nan)
    square_of_sum = group_products @ is_group_included @ is_group_included
    variance = (chi[is_trial_included].sum(0) - square_of_sum / trial_count) / (trial_count - 1)
    bias = risk[is_trial_included].mean(0) - variance
    return np.array([bias, variance])


class RiskAccumulator:
    """One estimator's scores. Fits are summed by jackknife group, so their memory does not grow with the trials."""

    def __init__(self, test_moments: SecondMoments, trial_count: int) -> None:
        self._test_moments = test_moments
        self._group_count = min(trial_count, MAX_JACKKNIFE_GROUP_COUNT)
        self._trial_scores: list[np.ndarray] = []
        self._group_sums: list[np.ndarray] = []  # of `ScoredFit.coefficients`

    def add_fit(self, fit: ScoredFit) -> None:
        """Add the next trial's fit. This may later overwrite `fit.coefficients`."""
        trial_index = len(self._trial_scores)
        if trial_index < self._group_count:
            self._group_sums.append(fit.coefficients)
        else:
            self._group_sums[trial_index % self._group_count] += fit.coefficients
        self._trial_scores.append(fit.scores)

    def compute_risks(self) -> list[Risk]:
        """Return the risk at each λ. The standard errors of the bias and the variance are by a grouped jackknife."""
        alignment, chi = np.stack(self._trial_scores, axis=1)
        risk = self._test_moments.target_square - 2 * alignment + chi
        ridge_count = risk.shape[1]
        output_count = self._test_moments.cross.shape[1]
        group_sums = np.stack(self._group_sums, axis=2)
        theta_sums, gram_theta_sums = group_sums.reshape(2, ridge_count, self._group_count, -1)
        group_products = theta_sums @ gram_theta_sums.mT / output_count

        bias, variance = _decompose_risk(risk, chi, group_products, np.ones(self._group_count, bool))
        jackknife_masks = ~np.eye(self._group_count, dtype=bool)
        replicates = [_decompose_risk(risk, chi, group_products, mask) for mask in jackknife_masks]
        bias_se, variance_se = np.std(replicates, axis=0) * (self._group_count - 1) ** 0.5

        columns = {
            "risk": risk.mean(0),
            "risk_se": _compute_standard_errors(risk),
            "bias": bias,
            "bias_se": bias_se,
            "variance": variance,
            "variance_se": variance_se,
            "alignment": alignment.mean(0),
            "alignment_se": _compute_standard_errors(alignment),
            "chi": chi.mean(0),
            "chi_se": _compute_standard_errors(chi),
        }
        return [
            Risk(**{name: float(values[index]) for name, values in columns.items()}) for index in range(ridge_count)
        ]
