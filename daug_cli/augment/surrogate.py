"""A small kernel ridge model of the training rows, which scores the classes and predicts the targets of new rows.

The kernel is 1 + u·v + b (1 + r) exp(-r), with r = f |u - v|: a linear term and a Matérn 3/2 term of weight b and
frequency f. With K between the rows and some landmarks among them, and L among the landmarks, the coefficients are
(KᵀWK + λL)⁻¹ KᵀW t. One generalised eigendecomposition for each b gives them, and their leave-one-out errors, at every
λ. The fits are averaged, with more weight on those with lower errors.
"""

from dataclasses import dataclass, replace

import numpy as np

from daug_cli.data.dataset import Samples
from daug_cli.data.sampling import subsample_stratified
from daug_cli.numerics.marginals import MarginalMap

MAX_ROW_COUNT = 2000
MAX_LANDMARK_COUNT = 200
JITTER = 1e-6  # added to the diagonal of L
SINGULAR_VALUE_CUTOFF = 1e-9
MIN_ERROR = 1e-300  # keeps the ratios of errors defined

# These were tuned on the development sets of `make advice-study`.
MATERN_WEIGHTS = (0, 1, 10)  # b
RIDGES = 10 ** np.arange(-2, 1.6, 0.5)  # λ at b = 0
RIDGE_DOUBLING_WEIGHT = 5  # λ grows linearly with b, and has doubled at this b
BASE_RELEVANCE = 0.05  # of an input that the targets do not explain, relative to the largest variance
RELEVANCE_EXPONENT = 0.25
ROWS_PER_ERROR_POWER = 4  # a fit's weight is its error to the power -rows / 4

# Rows with few inputs can resolve fine detail, so f is increased while that reduces the leave-one-out error enough.
MAX_REFINED_INPUT_COUNT = 12
MAX_REFINEMENT_COUNT = 3
FREQUENCY_FACTOR = 2.5
MAX_ERROR_RATIO = 0.85


@dataclass(frozen=True, eq=False)
class _KernelFit:
    """The weighted average of the fits at one frequency."""

    frequency: float
    coefficients: np.ndarray  # of the linear term and of the Matérn term, (2, landmarks, outputs)
    min_error: float  # the least leave-one-out error among the fits


def _compute_matern_kernel(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return (1 + r) exp(-r), (rows of u, rows of v), for the distances r between rows of `u` and of `v`.

    It operates in place, since guided perturbation spends most of its time here.
    """
    u_ones = np.ones(len(u), u.dtype)
    v_ones = np.ones(len(v), v.dtype)
    extended_u = np.column_stack([u, np.vecdot(u, u), u_ones])
    extended_v = np.column_stack([-2 * v, v_ones, np.vecdot(v, v)])
    squared_distances = extended_u @ extended_v.T
    np.abs(squared_distances, out=squared_distances)
    distances = np.sqrt(squared_distances, out=squared_distances)
    kernel = np.exp(-distances)
    distances += 1
    kernel *= distances
    return kernel


def _subsample_rows(samples: Samples, max_row_count: int, rng: np.random.Generator) -> Samples:
    if len(samples) <= max_row_count:
        return samples
    return samples.take(subsample_stratified(samples.strata, max_row_count, rng))


def _compute_input_weights(samples: Samples) -> np.ndarray:
    """Return the multiplier of each centred input, in the sample shape, so that a typical row has length 1.

    An input has more weight if the targets explain more of its variance.
    """
    standardised = samples.standardise_rows(samples.values())
    variances = standardised.var(0)
    targets = samples.targets()
    centred_targets = targets - targets.mean(0)
    slopes = np.linalg.lstsq(centred_targets, standardised, SINGULAR_VALUE_CUTOFF)[0]
    explained_variances = np.square(centred_targets @ slopes).mean(0)
    relevance = (explained_variances + BASE_RELEVANCE * variances.max()) ** RELEVANCE_EXPONENT
    typical_length = np.sqrt(variances @ relevance**2) or 1
    return (relevance / typical_length).reshape(samples.x.shape[1:]) / samples.spread


def _compute_whitening_basis(landmarks: np.ndarray, landmark_kernel: np.ndarray, is_linear: bool) -> np.ndarray:
    """Return B, (landmarks, rank), with BᵀLB = I for L = `landmark_kernel`, (landmarks, landmarks).

    The rank of a linear kernel is at most one more than the input count of `landmarks`, (landmarks, inputs).
    """
    landmark_count, input_count = landmarks.shape
    if is_linear and input_count < landmark_count:
        features = np.column_stack([landmarks, np.ones(landmark_count)])
        vectors, singular_values, _ = np.linalg.svd(features, full_matrices=False)
        return vectors / np.sqrt(singular_values**2 + JITTER)
    return np.linalg.inv(np.linalg.cholesky(landmark_kernel + JITTER * np.eye(landmark_count))).T


def _solve_ridge_path(
    design: np.ndarray, targets: np.ndarray, basis: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients, (ridges, landmarks, outputs), and the mean squared leave-one-out errors, (ridges,).

    `design` is √W K, (rows, landmarks), `targets` is √W t, (rows, outputs), and `basis` is B, (landmarks, rank).
    """
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ (design.T @ design) @ basis)  # SciPy's would hold the GIL
    eigenbasis = basis @ eigenvectors
    rotated_design = design @ eigenbasis
    inverse_eigenvalues = 1 / (eigenvalues.clip(0) + ridges[:, None])
    solutions = inverse_eigenvalues[..., None] * (rotated_design.T @ targets)
    leverages = inverse_eigenvalues @ np.square(rotated_design).T
    left_out_residuals = (targets - rotated_design @ solutions) / (1 - leverages)[..., None]
    return eigenbasis @ solutions, np.square(left_out_residuals).mean((1, 2)) + MIN_ERROR


def _fit_at_frequency(
    inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, landmarks: np.ndarray, frequency: float
) -> _KernelFit:
    """Return the average over b and λ of the fits of `targets`, (rows, outputs), to `inputs`, (rows, inputs)."""
    row_linear = inputs @ landmarks.T + 1
    row_matern = _compute_matern_kernel(frequency * inputs, frequency * landmarks)
    landmark_linear = landmarks @ landmarks.T + 1
    landmark_matern = _compute_matern_kernel(frequency * landmarks, frequency * landmarks)
    root_weights = np.sqrt(weights)[:, None]
    weighted_targets = root_weights * targets

    fits = []
    errors: list[float] = []
    for matern_weight in MATERN_WEIGHTS:
        design = root_weights * (row_linear + matern_weight * row_matern)
        landmark_kernel = landmark_linear + matern_weight * landmark_matern
        basis = _compute_whitening_basis(landmarks, landmark_kernel, is_linear=matern_weight == 0)
        ridges = RIDGES * (1 + matern_weight / RIDGE_DOUBLING_WEIGHT)
        path, path_errors = _solve_ridge_path(design, weighted_targets, basis, ridges)
        fits += [(coefficients, matern_weight * coefficients) for coefficients in path]
        errors.extend(path_errors)
    min_error = min(errors)
    fit_weights = (min_error / np.array(errors)) ** (len(inputs) / ROWS_PER_ERROR_POWER)
    return _KernelFit(frequency, np.tensordot(fit_weights / fit_weights.sum(), fits, 1), min_error)


def _fit_kernel(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, landmarks: np.ndarray) -> _KernelFit:
    """Return the result of `_fit_at_frequency` at the selected frequency."""
    fit = _fit_at_frequency(inputs, targets, weights, landmarks, frequency=1.0)
    if inputs.shape[1] > MAX_REFINED_INPUT_COUNT:
        return fit
    for _ in range(MAX_REFINEMENT_COUNT):
        refined_fit = _fit_at_frequency(inputs, targets, weights, landmarks, FREQUENCY_FACTOR * fit.frequency)
        if refined_fit.min_error > MAX_ERROR_RATIO * fit.min_error:
            break
        fit = refined_fit
    return fit


class KernelSurrogate:
    """The model of `train`, in which every class has equal weight. It keeps no reference to `train`.

    For classification, `typical_margin` is the mean over the classes of the training rows' median margin, or 0 for a
    class whose median is negative.
    """

    def __init__(self, train: Samples) -> None:
        rng = np.random.default_rng(0)
        samples = _subsample_rows(train, MAX_ROW_COUNT, rng)
        values = samples.values()
        self._rank_map = MarginalMap({})
        if train.classes and train.kind == "table":
            self._rank_map = MarginalMap.fit_ranks(values)
        ranked = replace(samples, x=self._rank_map.map_values(values), unit=1.0)
        self._centre = np.tensordot(ranked.class_weights, ranked.x, 1)
        self._input_weights = _compute_input_weights(ranked)
        self._landmarks = self.encode_inputs(_subsample_rows(samples, MAX_LANDMARK_COUNT, rng).values())

        targets = samples.targets()
        self._mean_target = samples.class_weights @ targets
        row_weights = samples.class_weights * len(samples)
        self._fit = _fit_kernel(self.encode_inputs(values), targets - self._mean_target, row_weights, self._landmarks)
        if train.classes:
            margins = self.compute_margins(values, samples.y)
            median_margins = [np.median(margins[samples.y == label]) for label in np.unique(samples.y)]
            self.typical_margin = np.mean([max(0, margin) for margin in median_margins])

    def encode_inputs(self, x: np.ndarray) -> np.ndarray:
        """Return the kernel's inputs, (rows, entries), for `x`, (rows, *sample shape) in original units."""
        centred = self._rank_map.map_values(x) - self._centre
        return (centred * self._input_weights).reshape(len(x), -1)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the targets or class scores, (rows, outputs), of `x`, (rows, *sample shape) in original units."""
        inputs = self.encode_inputs(x)
        linear_coefficients, matern_coefficients = self._fit.coefficients
        intercept = self._mean_target + linear_coefficients.sum(0)
        linear_term = inputs @ (self._landmarks.T @ linear_coefficients)
        scaled_inputs = (self._fit.frequency * inputs).astype(np.float32)
        scaled_landmarks = (self._fit.frequency * self._landmarks).astype(np.float32)
        matern_term = _compute_matern_kernel(scaled_inputs, scaled_landmarks) @ matern_coefficients.astype(np.float32)
        return intercept + linear_term + matern_term

    def compute_margins(self, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return the score of each row's class in `labels` minus the highest score of another class, (rows,)."""
        scores = self.predict(x)
        is_label = labels[:, None] == np.arange(scores.shape[1])
        return scores[is_label] - scores.max(1, where=~is_label, initial=-1)
