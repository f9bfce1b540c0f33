"""A user's scikit-learn estimator or pipeline as a `Learner`. It is used as given, so its grid has one point."""

import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from daug_cli.core.errors import DaugError
from daug_cli.core.seeds import derive_seed
from daug_cli.evaluation.learners.base import Hyperparameters, Learner, OriginalRows, Problem
from daug_cli.evaluation.objectives import Response


def _find_weight_parameter(estimator: BaseEstimator) -> str | None:
    """Return the keyword of `fit` that reaches the final step's `sample_weight`, or None if it has none."""
    if isinstance(estimator, Pipeline):
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):  # weights would not be resampled
            return None
        name, final_step = estimator.steps[-1]
        parameter = _find_weight_parameter(final_step)
        return parameter and f"{name}__{parameter}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _get_library_name(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _find_response(estimator: BaseEstimator) -> Response:
    if hasattr(estimator, "predict_proba"):
        return "probabilities"
    return "scores" if hasattr(estimator, "decision_function") else "predictions"


def _encode_labels(rows: OriginalRows, labels: np.ndarray) -> OriginalRows:
    """Number the training classes from 0 in sorted order, as `LabelEncoder` does, and then any other classes."""
    is_absent = ~np.isin(labels, rows.y)
    codes = np.lexsort([np.argsort(np.argsort(labels)), is_absent]).argsort()
    return replace(rows, y=np.unique(rows.y, return_inverse=True)[1], labels=codes)


class EstimatorLearner(Learner):
    """Each fit is of a clone, in which every `random_state` that is None is set from the fold's seed."""

    is_fast = False
    holds_gil = True
    takes_original_rows = True

    def __init__(self, estimator: BaseEstimator) -> None:
        if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")) or isinstance(
            estimator, type
        ):
            raise DaugError(
                f"the model is a {type(estimator).__name__}; give an instance of a scikit-learn estimator or pipeline"
            )
        self._estimator = estimator
        self._weight_parameter = _find_weight_parameter(estimator)
        self.accepts_weights = self._weight_parameter is not None
        self.response = _find_response(estimator)
        self.takes_categories = _get_library_name(estimator) in ("lightgbm", "xgboost")  # they refuse strings
        self._requires_class_indices = "xgboost" in map(
            _get_library_name, [estimator, *estimator.get_params().values()]
        )

    def build_grid(self, x: np.ndarray, copy_count: int, extra_decades: int) -> list[Hyperparameters]:
        """Return one point, with no hyperparameter."""
        return [{}]

    def predict_path(self, problem: Problem, grid: Sequence[Hyperparameters]) -> np.ndarray:
        """Return predictions, (1, test rows, outputs). For classes, the predicted class follows their scores."""
        rows = problem.original_rows
        assert rows is not None
        if rows.labels is not None and self._requires_class_indices:
            rows = _encode_labels(rows, rows.labels)
        # Hundreds of fits would repeat each warning, and LightGBM's log would corrupt --json.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(StringIO()):
            try:
                model = self._fit_clone(problem, rows)
                predictions = np.asarray(model.predict(rows.test_x))
                if rows.labels is not None:
                    return self._predict_classes(model, rows, rows.labels, predictions.ravel())[None]
            except MemoryError:
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {str(error).strip().partition('\n')[0]}"
                raise DaugError(
                    f"the model failed on {len(rows.y)} rows ({cause}); it gets the table's own columns, so it must "
                    "itself encode any text and dates, impute missing values, and suit the task"
                ) from error
        assert rows.target_scaler is not None
        return rows.target_scaler.scale_values(predictions.astype(np.float64).reshape(len(predictions), -1))[None]

    def _fit_clone(self, problem: Problem, rows: OriginalRows) -> BaseEstimator:
        model = clone(self._estimator)
        seed = derive_seed(problem.seed, "estimator") % 2**31
        for name, value in model.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                model.set_params(**{name: seed})
        fit_parameters = {}
        if problem.sample_weight is not None and self._weight_parameter:
            fit_parameters[self._weight_parameter] = problem.sample_weight
        model.fit(rows.x, rows.y, **fit_parameters)
        return model

    def _predict_classes(
        self, model: BaseEstimator, rows: OriginalRows, labels: np.ndarray, predicted_labels: np.ndarray
    ) -> np.ndarray:
        """Return the class scores and the predicted class index, (test rows, classes + 1)."""
        class_indices = {label: index for index, label in enumerate(labels.tolist())}
        predicted_classes = [class_indices[label] for label in predicted_labels.tolist()]
        if self.response == "predictions":
            return np.column_stack([np.eye(len(labels))[predicted_classes], predicted_classes])
        scores = np.zeros((len(predicted_classes), len(labels)))
        fitted_classes = [class_indices[label] for label in np.asarray(model.classes_).tolist()]
        if self.response == "probabilities":
            scores[:, fitted_classes] = model.predict_proba(rows.test_x)
        else:
            margins = np.asarray(model.decision_function(rows.test_x), np.float64)
            is_binary = margins.ndim == 1
            scores[:, fitted_classes] = expit(np.outer(margins, [-1, 1])) if is_binary else softmax(margins, axis=1)
        return np.column_stack([scores, predicted_classes])
