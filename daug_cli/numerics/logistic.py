"""Multinomial logistic regression at many ridge penalties λ at once.

The solver is Polak-Ribière conjugate gradients in the inputs' principal axes, where a diagonal matrix is a good
preconditioner. The intercept is the last axis, and has no penalty.
"""

from dataclasses import dataclass

import numpy as np

MAX_ITERATION_COUNT = 200
RELATIVE_TOLERANCE = 1e-5  # of the squared gradient norm, relative to the mean curvature
ABSOLUTE_TOLERANCE = 1e-8  # below this, float32 steps change nothing and the direction would grow without bound
MIN_RELATIVE_VARIANCE = 1e-10  # of a principal axis, relative to the largest
MIN_CURVATURE = np.float32(1e-9)
MAX_LOGIT_CHANGE = 6  # in one step, since the quadratic model is only accurate locally
DIVISION_EPSILON = 1e-30


def _compute_softmax(logits: np.ndarray) -> np.ndarray:
    """Return the softmax over the classes of `logits`, (ridges, classes, rows)."""
    exponentials = np.exp(logits - logits.max(1, keepdims=True))
    return exponentials / exponentials.sum(1, keepdims=True)


def _compute_inner_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the inner product for each λ, (ridges, 1, 1), of two arrays of shape (ridges, classes, axes)."""
    ridge_count = len(left)
    return np.vecdot(left.reshape(ridge_count, -1), right.reshape(ridge_count, -1))[:, None, None]


def _compute_principal_axes(centred_x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted variances, (axes,), and principal axes, (inputs, axes), of `centred_x`, (rows, inputs)."""
    weighted_x = centred_x * np.sqrt(weights)[:, None]
    is_wide = len(centred_x) < centred_x.shape[1]
    gram = weighted_x @ weighted_x.T if is_wide else weighted_x.T @ weighted_x
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    is_significant = eigenvalues > MIN_RELATIVE_VARIANCE * eigenvalues[-1]
    variances = eigenvalues[is_significant]
    eigenvectors = eigenvectors[:, is_significant]
    if is_wide:
        return variances, weighted_x.T @ eigenvectors / np.sqrt(variances)
    return variances, eigenvectors


@dataclass(frozen=True, eq=False)
class _Problem:
    """The training rows in principal axes, in float32."""

    design: np.ndarray  # (rows, axes)
    targets: np.ndarray  # one-hot, (classes, rows)
    weights: np.ndarray  # (rows,)
    variances: np.ndarray  # (axes,)


@dataclass(eq=False)
class _SolverState:
    """The iterates of each λ that has not converged. The first dimension of every array is over those λ."""

    ridge_indices: np.ndarray  # (ridges,)
    penalties: np.ndarray  # (ridges, 1, axes)
    theta: np.ndarray  # (ridges, classes, axes), as are the next two
    gradient: np.ndarray
    direction: np.ndarray
    squared_norm: np.ndarray  # of the gradient in the preconditioner's metric, (ridges, 1, 1)
    logits: np.ndarray  # (ridges, classes, rows), as is the next
    probabilities: np.ndarray

    def select_ridges(self, mask: np.ndarray) -> _SolverState:
        """Return the state of the λ in `mask`, (ridges,)."""
        return _SolverState(**{name: array[mask] for name, array in vars(self).items()})

    def update_direction(self, problem: _Problem) -> np.ndarray:
        """Compute the gradient at `theta` and the next direction. Return which λ have not converged, (ridges,)."""
        p = _compute_softmax(self.logits)
        curvature = ((p * (1 - p)) @ problem.weights).mean(1)[:, None, None] + MIN_CURVATURE
        weighted_errors = (p - problem.targets) * problem.weights
        gradient = np.tensordot(weighted_errors, problem.design, 1) + self.penalties * self.theta
        preconditioned = gradient / (curvature * problem.variances + self.penalties)
        squared_norm = _compute_inner_products(gradient, preconditioned)
        overlap = _compute_inner_products(self.gradient, preconditioned)
        is_reversed = overlap <= -squared_norm / 2  # the search then restarts; otherwise the direction would overflow
        excess = squared_norm - overlap
        positive_excess = np.maximum(excess, 0)
        numerator = np.where(is_reversed, 0, positive_excess)
        beta = numerator / self.squared_norm

        self.direction = preconditioned + beta * self.direction
        self.probabilities = p
        self.gradient = gradient
        self.squared_norm = squared_norm
        return squared_norm[:, 0, 0] > RELATIVE_TOLERANCE * curvature[:, 0, 0] + ABSOLUTE_TOLERANCE

    def apply_newton_step(self, problem: _Problem) -> None:
        """Move `theta` along `direction` to the minimum of the quadratic model, within `MAX_LOGIT_CHANGE`."""
        p = self.probabilities
        logit_changes = np.tensordot(self.direction, problem.design.T, 1)
        mean_changes = (p * logit_changes).sum(1, keepdims=True)
        loss_curvature = (p * (logit_changes - mean_changes) ** 2).sum(1) @ problem.weights
        penalty_curvature = _compute_inner_products(self.penalties * self.direction, self.direction)
        slope = _compute_inner_products(self.gradient, self.direction)
        step_size = slope / (loss_curvature[:, None, None] + penalty_curvature + DIVISION_EPSILON)
        max_step_size = MAX_LOGIT_CHANGE / (abs(logit_changes).max((1, 2), keepdims=True) + DIVISION_EPSILON)
        step_size = step_size.clip(-max_step_size, max_step_size)
        self.theta -= step_size * self.direction
        self.logits -= step_size * logit_changes


def _solve_path(problem: _Problem, ridges: np.ndarray) -> np.ndarray:
    """Return the coefficients, (ridges, classes, axes), at each of `ridges`."""
    class_count, row_count = problem.targets.shape
    axis_count = len(problem.variances)
    penalties = np.zeros((len(ridges), 1, axis_count), np.float32)
    penalties[:, 0, :-1] = np.reshape(ridges, (-1, 1))
    solution = np.zeros((len(ridges), class_count, axis_count), np.float32)
    logits = np.zeros((len(ridges), class_count, row_count), np.float32)
    state = _SolverState(
        ridge_indices=np.arange(len(ridges)),
        penalties=penalties,
        theta=np.zeros_like(solution),
        gradient=np.zeros_like(solution),
        direction=np.zeros_like(solution),
        squared_norm=np.ones((len(ridges), 1, 1), np.float32),
        logits=logits,
        probabilities=np.empty_like(logits),  # set by `update_direction`
    )
    for _ in range(MAX_ITERATION_COUNT):
        is_active = state.update_direction(problem)
        if not is_active.all():
            solution[state.ridge_indices] = state.theta
            if not is_active.any():
                return solution
            state = state.select_ridges(is_active)
        state.apply_newton_step(problem)
    solution[state.ridge_indices] = state.theta
    return solution


def predict_logistic_path(
    x: np.ndarray, one_hot: np.ndarray, weights: np.ndarray, test_x: np.ndarray, ridges: np.ndarray
) -> np.ndarray:
    """Return the probabilities, (ridges, test rows, classes), of the minimisers of Σ weight · cross-entropy + λ|θ|²/2.

    `x` is (rows, inputs), `one_hot` is (rows, classes), `weights`, (rows,), sum to 1, `test_x` is (test rows, inputs),
    and `ridges` are the values of λ.
    """
    centre = weights @ x
    variances, axes = _compute_principal_axes(x - centre, weights)

    def build_design(inputs: np.ndarray) -> np.ndarray:
        return np.column_stack([(inputs - centre) @ axes, np.ones(len(inputs))])

    problem = _Problem(
        design=build_design(x).astype(np.float32),
        targets=one_hot.T.astype(np.float32),
        weights=weights.astype(np.float32),
        variances=np.append(variances, 1).astype(np.float32),
    )
    coefficients = _solve_path(problem, ridges)
    return _compute_softmax(coefficients @ build_design(test_x).T).mT
