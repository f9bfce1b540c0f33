"""The baseline's risk at more rows, extrapolated from its cross-validated learning curve.

The risk at m times the user's rows is modelled as r (1 - h + h m^-c), where r is the risk at the user's rows, h is the
fraction of it that more rows can remove, and c is the rate at which they do. A few noisy sizes cannot identify h and c,
so the forecast is the posterior mean of the log risk, over a grid of both and with a flat prior on log r.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import boxcox, inv_boxcox, stdtrit

ROW_COUNT_FACTORS = (1, 2, 4)
MAX_EQUIVALENT_FACTOR = 10  # times the user's rows; no equivalent row count is extrapolated further
UPPER_QUANTILE = 0.95  # of a two-sided 90% interval
PSEUDO_ROW_COUNT = 0.5  # its loss is added to every risk, so that a risk of 0 has a logarithm and a variance

# These were set on the development sets of `make advice-study`.
REDUCIBLE_FRACTIONS = np.linspace(0, 1, 41)  # h, each with equal prior probability
EXPONENTS = np.geomspace(0.1, 1.5, 10)  # c, each with equal prior probability
TUNING_OPTIMISM = 0.25  # standard errors by which tuning on the held-out rows underestimates the risk
BOUNDED_VARIANCE_FACTOR = 1.5  # the real risk also varies with the training rows
UNBOUNDED_VARIANCE_FACTOR = 3  # in addition, a small sample rarely contains the largest losses


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """The baseline's held-out losses, with its hyperparameters tuned again at each training size.

    The risks are `row_losses @ row_weights`. A row's loss may be negative, but a negative risk is treated as 0.
    """

    train_sizes: np.ndarray  # (sizes,) mean training rows of the folds, increasing
    row_losses: np.ndarray  # (sizes, rows)
    row_weights: np.ndarray  # (rows,), sum 1; 0 for rows that are not scored
    groups: np.ndarray  # (rows,) units that were held out together
    row_count: int  # the rows that the user has, more than `train_sizes[-1]`
    max_risk: float  # 1 for 1 - accuracy, 1 - AUC and the like; inf for squared error, log loss and Brier score
    variance_floor: float = 0  # added to that of each risk, for a metric whose influences can all vanish


@dataclass(frozen=True)
class RiskForecast:
    """The risk of the baseline when it is trained on `row_count` rows, with a nominal 90% interval."""

    row_count: int
    risk: float
    low: float
    high: float


@dataclass(frozen=True)
class Forecast:
    """The forecasts at each of `ROW_COUNT_FACTORS` times the user's rows. The risks never increase."""

    risks: tuple[RiskForecast, ...]

    def count_equivalent_rows(self, risk_decrease: float) -> float:
        """Return the additional real rows that lower the risk by `risk_decrease`, or 0 if that is not positive.

        It inverts the curve a + b n^-c through the three forecasts, and returns inf if that needs more than
        `MAX_EQUIVALENT_FACTOR` times the user's rows in all.
        """
        if risk_decrease <= 0:
            return 0.0
        current, doubled, quadrupled = self.risks
        first_decrease = current.risk - doubled.risk
        if first_decrease <= 0 or risk_decrease > current.risk:
            return math.inf
        decrease_ratio = (doubled.risk - quadrupled.risk) / first_decrease  # 2^-c
        power = math.log2(max(decrease_ratio, 2 ** -EXPONENTS[-1]))
        # The decrease at m times the rows is proportional to the Box-Cox transform (m^power - 1) / power.
        transformed_factor = boxcox(2, power) * risk_decrease / first_decrease
        if transformed_factor > boxcox(MAX_EQUIVALENT_FACTOR, power):
            return math.inf
        return float(current.row_count * (inv_boxcox(transformed_factor, power) - 1))


@dataclass(frozen=True, eq=False)
class _LogRisks:
    """The logarithms of a curve's risks plus `offset`, with their noise."""

    values: np.ndarray  # (sizes,)
    covariance: np.ndarray  # (sizes, sizes)
    offset: float
    degrees_of_freedom: float


@dataclass(frozen=True, eq=False)
class _Posterior:
    """The posterior of the log risk at each of `ROW_COUNT_FACTORS`."""

    means: np.ndarray  # (factors,)
    shape_variances: np.ndarray  # (factors,) from the uncertainty of h and c
    level_variance: float  # of log r, given h and c


def _estimate_risk_covariance(curve: LearningCurve) -> tuple[np.ndarray, float]:
    """Return the cluster-robust covariance of the risks, (sizes, sizes), and its degrees of freedom."""
    _, group_indices = np.unique(curve.groups, return_inverse=True)
    group_weights = np.bincount(group_indices, curve.row_weights)
    effective_group_count = 1 / (group_weights @ group_weights)
    degrees_of_freedom = max(effective_group_count - 1, 1)
    risks = curve.row_losses @ curve.row_weights
    weighted_residuals = (curve.row_losses - risks[:, None]) * curve.row_weights
    group_residuals = np.array([np.bincount(group_indices, residuals) for residuals in weighted_residuals])
    covariance = group_residuals @ group_residuals.T * effective_group_count / degrees_of_freedom
    return covariance, degrees_of_freedom


def _compute_log_risks(curve: LearningCurve, pseudo_loss: float) -> _LogRisks:
    """Return the log risks of `curve`, after adding `PSEUDO_ROW_COUNT` rows that have the loss `pseudo_loss`."""
    effective_row_count = 1 / (curve.row_weights @ curve.row_weights)
    offset = PSEUDO_ROW_COUNT * pseudo_loss / effective_row_count
    risks = np.maximum(curve.row_losses @ curve.row_weights, 0) + offset
    risk_covariance, degrees_of_freedom = _estimate_risk_covariance(curve)
    risk_covariance += offset**2 * np.eye(len(risks)) + curve.variance_floor
    held_out_covariance = risk_covariance / np.outer(risks, risks)
    # The sizes share their held-out rows, but each has the independent noise of its own training rows and tuning.
    training_variances = np.diag(held_out_covariance) * curve.train_sizes[-1] / curve.train_sizes
    return _LogRisks(np.log(risks), held_out_covariance + np.diag(training_variances), offset, degrees_of_freedom)


def _compute_log_shapes(factors: np.ndarray) -> np.ndarray:
    """Return log(1 - h + h m^-c), (grid points, factors), for each h and c of the grid and m of `factors`."""
    powers = factors ** -EXPONENTS[:, None]
    fractions = REDUCIBLE_FRACTIONS[:, None, None]
    return np.log(1 - fractions + fractions * powers).reshape(-1, len(factors))


def _compute_posterior(log_risks: _LogRisks, train_factors: np.ndarray) -> _Posterior:
    """Return the posterior, given `log_risks` at `train_factors`, (sizes,), times the user's rows."""
    precision = np.linalg.inv(log_risks.covariance)
    level_variance = 1 / precision.sum()
    size_levels = log_risks.values - _compute_log_shapes(train_factors)
    levels = size_levels @ precision.sum(0) * level_variance  # log r at each grid point, by generalised least squares
    residuals = size_levels - levels[:, None]
    chi_squares = np.vecdot(residuals @ precision, residuals)

    # If no grid point fits, as with an increasing curve, the covariance is scaled up until the best one does.
    dispersion = max(chi_squares.min() / len(train_factors), 1)
    probabilities = np.exp((chi_squares.min() - chi_squares) / (2 * dispersion))
    probabilities /= probabilities.sum()

    log_forecasts = levels[:, None] + _compute_log_shapes(np.array(ROW_COUNT_FACTORS))
    means = probabilities @ log_forecasts
    shape_variances = probabilities @ (log_forecasts - means) ** 2
    return _Posterior(means, shape_variances, dispersion * level_variance)


def forecast_risks(curve: LearningCurve) -> Forecast:
    """Return the baseline's risk at each of `ROW_COUNT_FACTORS` times `curve.row_count`."""
    row_counts = [factor * curve.row_count for factor in ROW_COUNT_FACTORS]
    is_bounded = math.isfinite(curve.max_risk)
    pseudo_loss = curve.max_risk if is_bounded else float(curve.row_losses[-1] @ curve.row_weights)
    if pseudo_loss <= 0:  # an exact fit, whose losses have no scale
        return Forecast(tuple(RiskForecast(row_count, 0.0, 0.0, 0.0) for row_count in row_counts))

    log_risks = _compute_log_risks(curve, pseudo_loss)
    posterior = _compute_posterior(log_risks, curve.train_sizes / curve.row_count)
    centres = posterior.means + TUNING_OPTIMISM * math.sqrt(posterior.level_variance)
    variance_factor = BOUNDED_VARIANCE_FACTOR if is_bounded else UNBOUNDED_VARIANCE_FACTOR
    variances = variance_factor * posterior.level_variance + posterior.shape_variances
    half_widths = stdtrit(log_risks.degrees_of_freedom, UPPER_QUANTILE) * np.sqrt(variances)

    log_estimates = np.column_stack([centres, centres - half_widths, centres + half_widths])
    estimates = np.clip(np.exp(log_estimates) - log_risks.offset, 0, curve.max_risk)
    rows = zip(row_counts, estimates.tolist(), strict=True)
    return Forecast(tuple(RiskForecast(row_count, risk, low, high) for row_count, (risk, low, high) in rows))
