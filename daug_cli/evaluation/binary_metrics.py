"""F1, ROC AUC and average precision, each as 1 - score, with their exact influence functions.

With more than two classes each is the unweighted mean over the classes, one against the rest.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from daug_cli.evaluation.metrics import Metric, get_predicted_classes


@dataclass(frozen=True)
class BinaryMetric(Metric):
    """A score of one class against the rest. With two classes only `positive_class` counts."""

    class_count: int
    positive_class: int

    @abstractmethod
    def _compute_score_terms(
        self, is_positive: np.ndarray, predictions: np.ndarray, class_index: int, weights: np.ndarray
    ) -> np.ndarray:
        """Return the score plus its derivative by each of `weights`, (rows,), for `predictions`, (rows, outputs)."""

    def compute_row_terms(
        self, y: np.ndarray, predictions: np.ndarray, row_weights: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """See `Metric.compute_row_terms`. A class that is absent from the weighted rows is left out of the mean."""
        class_weights = np.bincount(y, row_weights, self.class_count)
        is_scored = (class_weights > 0) & (np.count_nonzero(class_weights) > 1)
        if self.class_count == 2:
            is_scored &= np.arange(2) == self.positive_class
        class_indices = np.flatnonzero(is_scored)
        if not len(class_indices):
            return np.full(predictions.shape[:-1], np.nan)
        term_sums = np.zeros(predictions.shape[:-1])
        for class_index in class_indices.tolist():
            is_positive = y == class_index
            for index in np.ndindex(predictions.shape[:-2]):
                term_sums[index] += self._compute_score_terms(is_positive, predictions[index], class_index, row_weights)
        return 1 - term_sums / len(class_indices)


class F1Loss(BinaryMetric):
    """1 - F1, where F1 = 2 TP / (predicted positives + real positives)."""

    def _compute_score_terms(
        self, is_positive: np.ndarray, predictions: np.ndarray, class_index: int, weights: np.ndarray
    ) -> np.ndarray:
        is_predicted = get_predicted_classes(predictions, self.class_count) == class_index
        numerator_terms = 2.0 * (is_predicted & is_positive)
        denominator_terms = is_predicted.astype(float) + is_positive
        denominator = denominator_terms @ weights
        score = numerator_terms @ weights / denominator
        return score + (numerator_terms - score * denominator_terms) / denominator


def _sum_weights_by_rank(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's rank among the distinct `scores`, (rows,), and each rank's positive and negative weight."""
    ranks = np.unique(scores, return_inverse=True)[1]
    return ranks, np.bincount(ranks, weights * is_positive), np.bincount(ranks, weights * ~is_positive)


class RocAucLoss(BinaryMetric):
    """1 - ROC AUC. The influences are DeLong's placement values, with a tie counted as half."""

    def _compute_score_terms(
        self, is_positive: np.ndarray, predictions: np.ndarray, class_index: int, weights: np.ndarray
    ) -> np.ndarray:
        ranks, positive_weights, negative_weights = _sum_weights_by_rank(
            predictions[:, class_index], is_positive, weights
        )
        positive_total = positive_weights.sum()
        negative_total = negative_weights.sum()
        negatives_below = (negative_weights.cumsum() - negative_weights / 2) / negative_total
        positives_above = 1 - (positive_weights.cumsum() - positive_weights / 2) / positive_total
        score = positive_weights @ negatives_below / positive_total
        positive_influences = (negatives_below - score) / positive_total
        negative_influences = (positives_above - score) / negative_total
        return score + np.where(is_positive, positive_influences[ranks], negative_influences[ranks])


class AveragePrecisionLoss(BinaryMetric):
    """1 - the mean, over the positive rows, of the precision among the rows that score at least as high."""

    def _compute_score_terms(
        self, is_positive: np.ndarray, predictions: np.ndarray, class_index: int, weights: np.ndarray
    ) -> np.ndarray:
        ranks, positive_weights, negative_weights = _sum_weights_by_rank(
            -predictions[:, class_index], is_positive, weights
        )
        positive_total = positive_weights.sum()
        retrieved_weights = (positive_weights + negative_weights).cumsum().clip(np.finfo(float).tiny)
        precisions = positive_weights.cumsum() / retrieved_weights
        score = positive_weights @ precisions / positive_total
        # A row changes the precision at its own rank and at every later one.
        sensitivities = positive_weights / retrieved_weights
        positive_effects = (sensitivities * (1 - precisions))[::-1].cumsum()[::-1] + precisions - score
        negative_effects = -(sensitivities * precisions)[::-1].cumsum()[::-1]
        return score + np.where(is_positive, positive_effects[ranks], negative_effects[ranks]) / positive_total
