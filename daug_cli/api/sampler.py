"""`PNL`, the augmenter as an imbalanced-learn sampler."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_target_type
from pydantic import ValidationError
from sklearn.utils import Tags, check_random_state, check_X_y
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import validate_data

from daug_cli.api.containers import EncodedInputs, append_rows, check_target_values, convert_to_dense, get_target_name
from daug_cli.augment.adapters import GeneratorAugmenter
from daug_cli.augment.generator import Context, NewRows, allocate_class_counts, sample_anchor_indices
from daug_cli.augment.pnl import Pnl
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.device import resolve_device
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples, require_finite
from daug_cli.data.schema import CategoryField, Field, cast_like
from daug_cli.evaluation.learners.base import Container
from daug_cli.rules.inference import build_rule_options, infer_rules
from daug_cli.rules.rule_set import RuleSet
from daug_cli.rules.training_cells import build_numeric_target_fields
from daug_cli.settings import convert_validation_error

TASKS = "classification", "regression"
SEED_LIMIT = 2**31


class ParameterError(DaugError, TypeError):
    """A parameter has an invalid type or value. As in scikit-learn, this is both a ValueError and a TypeError."""


class PNL(BaseOverSampler):
    """Add pseudo-non-linear samples to a table, (rows, features), or to images, (rows, height, width[, channels]).

    `sampling_strategy` is imbalanced-learn's, so by default the classes are balanced, and balanced data gets no new
    rows. `n_samples` instead adds that many rows, in proportion to the classes. With `task="regression"`, y holds real
    targets and `n_samples` defaults to the number of rows. The other parameters are those of `augment=pnl`, and None
    selects a parameter's default.

    A DataFrame may hold strings, categories, dates and missing values, and keeps its dtypes. New rows of a table
    satisfy the rules that its rows do. `require` adds pandas expressions, and `ignore_rules` names rules to disable.

    After `fit_resample`, `parents_`, (new rows, parent count), holds the indices into X of each new row's parents,
    padded with -1. `rules_` maps the name of each rule to its description.
    """

    def __init__(
        self,
        *,
        sampling_strategy: str | float | Mapping | Callable[[np.ndarray], Mapping] = "auto",
        random_state: int | np.random.RandomState | None = None,
        n_samples: int | None = None,
        task: str = "classification",
        shape: Sequence[int] | None = None,
        order: int | None = None,
        interactions: Sequence[Sequence[int]] | None = None,
        floor: float | None = None,
        scaling: str | None = None,
        latent: str | None = None,
        bandwidth: float | None = None,
        partners: int | None = None,
        decoder: str | None = None,
        decoder_order: int | None = None,
        k: int | None = None,
        reach: float | None = None,
        keep_size: bool | None = None,
        require: Sequence[str] | str = (),
        ignore_rules: Sequence[str] | str = (),
        device: str = "cpu",
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.random_state = random_state
        self.n_samples = n_samples
        self.task = task
        self.shape = shape
        self.order = order
        self.interactions = interactions
        self.floor = floor
        self.scaling = scaling
        self.latent = latent
        self.bandwidth = bandwidth
        self.partners = partners
        self.decoder = decoder
        self.decoder_order = decoder_order
        self.k = k
        self.reach = reach
        self.keep_size = keep_size
        self.require = require
        self.ignore_rules = ignore_rules
        self.device = device

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Container, y: Container, **params: object) -> Self:
        """Validate the parameters, `X`, (rows, ...), and the class labels `y`, (rows,). Set `sampling_strategy_`."""
        self._check_parameters()
        return super().fit(X, y, **params)

    def fit_resample(self, X: Container, y: Container, **params: object) -> tuple[Container, Container]:
        """Return `X`, (rows, ...), and `y`, (rows[, outputs]), followed by the new rows, in the same containers."""
        self._check_parameters()
        if self.sampling_strategy != "auto" and (self.n_samples is not None or self.task == "regression"):
            raise DaugError("sampling_strategy is for classes, and n_samples replaces it; give only one")
        check_target_values(np.asarray(y))
        if self.task == "regression":
            new_x, new_y = self._generate_regression_rows(X, y)
        else:
            new_x, new_y = self._generate_classification_rows(X, y)
        return append_rows(X, new_x), append_rows(y, new_y)

    def _fit_resample(self, X: Container, y: np.ndarray) -> tuple[Container, np.ndarray]:
        """Implement the abstract method. The base class's `fit_resample` would convert a DataFrame to floats."""
        return self.fit_resample(X, y)

    def _check_X_y(
        self, X: Container, y: Container, accept_sparse: object = None
    ) -> tuple[Container, np.ndarray, bool]:
        """Return the validated inputs, the labels, (rows,), and whether `y` was one-hot, for the base class's `fit`."""
        labels, is_one_hot = check_target_type(y, indicate_one_vs_all=True)
        inputs, labels = self._validate_arrays(X, labels)
        return inputs, labels, is_one_hot

    def _check_parameters(self) -> None:
        """Validate `n_samples` and `task`. The base class and `Pnl` validate the other parameters."""
        is_valid_count = isinstance(self.n_samples, Integral) and self.n_samples >= 0
        if self.n_samples is not None and not is_valid_count:
            raise ParameterError(f"n_samples={self.n_samples!r} is invalid; pass a non-negative integer or None")
        if not isinstance(self.task, str) or self.task not in TASKS:
            raise ParameterError(f"task={self.task!r} is invalid; pass 'classification' or 'regression'")

    def _validate_arrays(self, X: Container, y: Container, **options: bool) -> tuple[Container, np.ndarray]:
        """Return `X` and `y` as arrays, except that a DataFrame `X` is unchanged. Only a table may have NaN."""
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, skip_check_array=True)
            placeholder_x = np.zeros((len(X), 1))
            _, y = check_X_y(placeholder_x, y, **options)
            return X, y
        X, y = validate_data(
            self, X, y, accept_sparse=["csr", "csc"], allow_nd=True, ensure_all_finite=False, **options
        )
        values = convert_to_dense(X)
        if values.ndim == 2:
            values = np.where(np.isnan(values), 0, values)
        require_finite(values, "X")
        return X, y

    def _generate_regression_rows(self, X: Container, y: Container) -> tuple[Container, np.ndarray]:
        """Return the new inputs, and the new targets in the dtype and dimensions of `y`."""
        inputs, targets = self._validate_arrays(X, y, multi_output=True, y_numeric=True)
        target_matrix = targets.reshape(len(targets), -1)
        target_fields = build_numeric_target_fields(target_matrix, get_target_name(y))
        row_count = len(targets) if self.n_samples is None else self.n_samples
        new_x, new_y = self._generate_rows(inputs, target_matrix.astype(np.float64), target_fields, [row_count])
        return new_x, cast_like(new_y, targets).reshape(-1, *targets.shape[1:])

    def _generate_classification_rows(self, X: Container, y: Container) -> tuple[Container, Container]:
        """Return the new inputs, and their labels, which are their anchors' rows of `y`."""
        if type_of_target(y).startswith("continuous"):
            raise DaugError("Unknown label type: continuous. For real targets, pass task='regression'")
        check_classification_targets(y)
        super().fit(X, y)  # validates `sampling_strategy` and `random_state`, and sets `sampling_strategy_`
        inputs, labels, _ = self._check_X_y(X, y)

        classes, class_indices, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if self.n_samples is None:
            row_counts = [self.sampling_strategy_.get(label, 0) for label in classes]
        else:
            row_counts = allocate_class_counts(class_sizes, self.n_samples, "proportional").tolist()
        target_field = CategoryField(get_target_name(y), tuple(map(str, classes)))
        new_x, _ = self._generate_rows(inputs, class_indices, (target_field,), row_counts)

        anchors = self.parents_[:, 0]
        if isinstance(y, pd.Series | pd.DataFrame):
            return new_x, y.iloc[anchors]
        return new_x, np.asarray(y)[anchors]

    def _generate_rows(
        self, X: Container, y: np.ndarray, target_fields: tuple[Field, ...], row_counts: Sequence[int]
    ) -> tuple[Container, np.ndarray]:
        """Return the new inputs, as a DataFrame if `X` is one, and the new targets. `y` is as in `Samples`.

        `row_counts` has the number of new rows of each class, or one entry for regression.
        """
        inputs = EncodedInputs(X, y, target_fields)
        new_rows = self._sample_rows(inputs.samples, row_counts)
        values = new_rows.x if new_rows.cells is None else new_rows.cells
        return inputs.build_inputs(values, new_rows.parents[:, 0]), new_rows.y

    def _sample_rows(self, train: Samples, row_counts: Sequence[int]) -> NewRows:
        """Return valid new rows for `train`, and set `rules_` and `parents_`."""
        rules = self._infer_rules(train)
        self.rules_ = {}
        if rules is not None:
            self.rules_ = {rule.format_name(rules.table.schema): rule.description for rule in rules.rules}
        rng = np.random.default_rng(check_random_state(self.random_state).randint(SEED_LIMIT))
        augmenter = GeneratorAugmenter(self._build_scheme())
        draw_rows = fit_valid_rows(augmenter, train, Context(device=resolve_device(self.device), rules=rules))
        new_rows = draw_rows(sample_anchor_indices(train, row_counts, rng), rng)
        self.parents_ = new_rows.parents
        return new_rows

    def _infer_rules(self, train: Samples) -> RuleSet | None:
        """Return the rules of a table, or None for images."""
        if train.kind != "table":
            if self.require:
                raise DaugError(f"require is for tables and X has shape {train.x.shape}; leave it out")
            return None
        options = build_rule_options(self.require, self.ignore_rules)
        # A rule on named columns need not be inferred in every fold of a cross-validation.
        has_column_names = any(":" in name for name in options.ignored)
        return infer_rules(train, options, check_names=not has_column_names)

    def _build_scheme(self) -> Pnl:
        settings = {
            name: value for name, value in self.get_params().items() if name in Pnl.model_fields and value is not None
        }
        try:
            return Pnl(**settings)
        except ValidationError as error:
            raise convert_validation_error(error) from error
