"""The `Metric` protocol, and the metrics that are means of one loss for each row. Lower is better.

`y` is as in `Samples`: class indices, (rows,), or real targets, (rows, outputs). `predictions`, (..., rows, outputs),
are class scores or the predicted targets. Leading axes, such as one for hyperparameters, are kept. A model whose
predicted class is not always the one with the highest score appends that class's index as one more output.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

MAX_BRIER_SCORE = 2  # that of probabilities; a linear model's scores may exceed it
MIN_PROBABILITY = np.finfo(np.float64).eps


class Metric(ABC):
    """A function of all the held-out predictions, with a term for each row from which its sampling error follows."""

    is_mean: ClassVar[bool] = False  # whether a row's term is independent of the other rows

    @abstractmethod
    def compute_row_terms(
        self, y: np.ndarray, predictions: np.ndarray, row_weights: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Return terms, (..., rows), whose mean under `row_weights`, (rows,) with the sum 1, is the metric.

        Under slightly different weights their mean approximates the metric to first order: each term is the metric plus
        the row's influence. Rows with equal `groups`, (rows,), are dependent.
        """

    def compute_score(self, y: np.ndarray, predictions: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        """Return the metric, (...), of `predictions`, (..., rows, outputs). `row_weights`, (rows,), sum to 1."""
        return self.compute_row_terms(y, predictions, row_weights, np.arange(len(y))) @ row_weights


class MeanLoss(Metric):
    """A weighted mean of one loss for each row."""

    is_mean = True

    @abstractmethod
    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return the losses, (..., rows) in float32, of `predictions`, (..., rows, outputs)."""

    def compute_row_terms(
        self, y: np.ndarray, predictions: np.ndarray, row_weights: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Return the losses, (..., rows)."""
        return self.compute_row_losses(y, predictions)


def get_predicted_classes(predictions: np.ndarray, class_count: int) -> np.ndarray:
    """Return the predicted class indices, (..., rows), of `predictions`, (..., rows, outputs)."""
    if predictions.shape[-1] > class_count:
        return predictions[..., class_count].astype(int)
    return predictions.argmax(-1)


def convert_to_probabilities(predictions: np.ndarray, class_count: int) -> np.ndarray:
    """Return the class scores, (..., rows, classes), clipped to [0, 1] and normalised, as a linear model's need."""
    scores = predictions[..., :class_count].astype(np.float64).clip(0, 1)
    return scores / scores.sum(-1, keepdims=True).clip(MIN_PROBABILITY)


def _compute_squared_distances(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    errors = predictions - targets
    return np.einsum("...j,...j", errors, errors)


@dataclass(frozen=True)
class ErrorRate(MeanLoss):
    """1 - accuracy or, under `Samples.class_weights`, 1 - balanced accuracy."""

    class_count: int

    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return 1 where the predicted class is wrong, and otherwise 0, (..., rows)."""
        return (get_predicted_classes(predictions, self.class_count) != y).astype(np.float32)


@dataclass(frozen=True)
class ScoreDistance(MeanLoss):
    """The squared distance between the raw class scores and the one-hot label: a smooth stand-in for the error rate."""

    class_count: int

    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return the squared distances, (..., rows), each at most `MAX_BRIER_SCORE`."""
        distances = _compute_squared_distances(np.eye(self.class_count)[y], predictions[..., : self.class_count])
        return np.minimum(distances, MAX_BRIER_SCORE).astype(np.float32)


@dataclass(frozen=True)
class BrierScore(MeanLoss):
    """The squared distance between the probabilities and the one-hot label, halved for two classes as is usual."""

    class_count: int

    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return each row's score, (..., rows)."""
        probabilities = convert_to_probabilities(predictions, self.class_count)
        distances = _compute_squared_distances(np.eye(self.class_count)[y], probabilities)
        return (distances / 2 if self.class_count == 2 else distances).astype(np.float32)


@dataclass(frozen=True)
class LogLoss(MeanLoss):
    """The negative logarithm of the true class's probability."""

    class_count: int

    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return each row's loss, (..., rows), which is finite."""
        probabilities = convert_to_probabilities(predictions, self.class_count)[..., np.arange(len(y)), y]
        return -np.log(probabilities.clip(MIN_PROBABILITY)).astype(np.float32)


class SquaredError(MeanLoss):
    """The squared error, averaged over the outputs."""

    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return the mean squared errors, (..., rows)."""
        return (_compute_squared_distances(y, predictions) / predictions.shape[-1]).astype(np.float32)


class AbsoluteError(MeanLoss):
    """The absolute error, averaged over the outputs."""

    def compute_row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return the mean absolute errors, (..., rows)."""
        return abs(predictions - y).mean(-1).astype(np.float32)


def compute_accuracy_terms(y: np.ndarray, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two arrays, (rows,), whose means are the accuracy and the balanced accuracy of `predictions`."""
    is_correct = 1 - ErrorRate(predictions.shape[-1]).compute_row_losses(y, predictions).astype(np.float64)
    _, class_indices, class_sizes = np.unique(y, return_inverse=True, return_counts=True)
    return is_correct, is_correct * len(y) / (len(class_sizes) * class_sizes[class_indices])
