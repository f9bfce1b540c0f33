"""Any scikit-learn scorer as a `Metric` of stored predictions."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning

from daug_cli.core.errors import DaugError
from daug_cli.data.scaling import Scaler
from daug_cli.evaluation.metrics import Metric, convert_to_probabilities, get_predicted_classes

JACKKNIFE_BLOCK_COUNT = 50
PERFECT_LOSS_TOLERANCE = 1e-6

type Scorer = Callable[[BaseEstimator, np.ndarray, np.ndarray], float]


class _StoredClassifier(ClassifierMixin, BaseEstimator):
    """A fitted classifier whose inputs are row indices into `predictions`, (rows, outputs)."""

    def __init__(self, predictions: np.ndarray, labels: np.ndarray) -> None:
        self.predictions = predictions
        self.labels = labels
        self._label_order = np.argsort(labels)  # scikit-learn expects sorted classes
        self.classes_ = labels[self._label_order]

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.labels[get_predicted_classes(self.predictions[rows], len(self.labels))]

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return convert_to_probabilities(self.predictions[rows], len(self.labels))[:, self._label_order]

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        scores = self.predictions[rows][:, self._label_order]
        return scores[:, 1] - scores[:, 0] if len(self.labels) == 2 else scores


class _StoredRegressor(RegressorMixin, BaseEstimator):
    """A fitted regressor whose inputs are row indices into `predictions`, (rows[, outputs])."""

    def __init__(self, predictions: np.ndarray) -> None:
        self.predictions = predictions

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.predictions[rows]


class ScorerMetric(Metric):
    """The shortfall of `scorer` from its value for perfect predictions, as a fraction of that value unless it is 0.

    `labels`, (classes,), are those that the scorer sees, and `target_scaler` restores real targets; one is None.
    All rows have equal weight. Influences come from a block jackknife at the best grid point.
    """

    def __init__(self, scorer: Scorer, y: np.ndarray, labels: np.ndarray | None, target_scaler: Scaler | None) -> None:
        self._scorer = scorer
        self._labels = labels
        self._target_scaler = target_scaler
        perfect_predictions = y if labels is None else np.eye(len(labels))[y]
        try:
            self._perfect_score = self._call_scorer(y, perfect_predictions, np.arange(len(y)))
        except (AttributeError, TypeError, ValueError) as error:
            raise DaugError(
                f"the scorer failed on the targets ({str(error).partition('\n')[0]}); give one that suits them, and "
                "wrap a metric function in make_scorer, with pos_label if it takes one"
            ) from error
        self.is_loss = abs(self._perfect_score) < PERFECT_LOSS_TOLERANCE
        self._unit = 1.0 if self.is_loss else abs(self._perfect_score)

    def convert_to_score(self, risk: float) -> float:
        """Return the scorer's own value for this metric's value `risk`."""
        return self._perfect_score - risk * self._unit

    def _restore_targets(self, targets: np.ndarray) -> np.ndarray:
        assert self._target_scaler is not None
        values = self._target_scaler.restore_values(targets)
        return values[:, 0] if values.shape[1] == 1 else values

    def _call_scorer(self, y: np.ndarray, predictions: np.ndarray, rows: np.ndarray) -> float:
        if self._labels is not None:
            return float(self._scorer(_StoredClassifier(predictions, self._labels), rows, self._labels[y[rows]]))
        regressor = _StoredRegressor(self._restore_targets(predictions))
        return float(self._scorer(regressor, rows, self._restore_targets(y[rows])))

    def _compute_risk(self, y: np.ndarray, predictions: np.ndarray, is_included: np.ndarray) -> float:
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):  # each call would repeat it
            score = self._call_scorer(y, predictions, np.flatnonzero(is_included))
        return (self._perfect_score - score) / self._unit

    def compute_score(self, y: np.ndarray, predictions: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        """Return the metric, (grid points,), of `predictions`, (grid points, rows, outputs), on the weighted rows."""
        return np.array([self._compute_risk(y, values, row_weights > 0) for values in predictions])

    def compute_row_terms(
        self, y: np.ndarray, predictions: np.ndarray, row_weights: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """See `Metric.compute_row_terms`. A block's influence is put on its first group, which keeps its variance."""
        risks = self.compute_score(y, predictions, row_weights)
        best_predictions = predictions[risks.argmin()]
        is_scored = row_weights > 0
        scored_groups = np.unique(groups[is_scored])
        first_groups = scored_groups[:JACKKNIFE_BLOCK_COUNT]
        blocks = np.searchsorted(scored_groups, groups) % JACKKNIFE_BLOCK_COUNT
        block_count = len(first_groups)
        deleted_risks = np.array(
            [self._compute_risk(y, best_predictions, is_scored & (blocks != block)) for block in range(block_count)]
        )
        deleted_risks[np.isnan(deleted_risks)] = risks.min()  # the block held the only rows of a class
        block_influences = (deleted_risks.mean() - deleted_risks) * (block_count - 1) / block_count
        influences = np.zeros(len(y))
        for group, block_influence in zip(first_groups, block_influences, strict=True):
            is_in_group = groups == group
            influences[is_in_group] = block_influence / row_weights[is_in_group].sum()
        return risks[:, None] + influences
