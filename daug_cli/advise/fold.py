"""One set of training rows, with everything that `advise` fits to them before a learner."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daug_cli.advise.candidates import Candidate
from daug_cli.advise.estimator_data import EstimatorData
from daug_cli.advise.models import AdviceModel
from daug_cli.augment.generator import Context, NewRows
from daug_cli.augment.protocol import Augmenter
from daug_cli.augment.valid_rows import fit_valid_rows
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.evaluation.learners.base import BlockProblem, Container, OriginalRows, Problem
from daug_cli.evaluation.preprocessing import SummaryPreprocessor
from daug_cli.evaluation.scoring import Scoring
from daug_cli.numerics.ridge.solve import compute_block_weights
from daug_cli.rules.inference import RuleOptions, infer_rules


@dataclass(frozen=True, eq=False)
class FoldSettings:
    """What all the folds of a search share."""

    scoring: Scoring
    model: AdviceModel
    rule_options: RuleOptions
    seed: int
    estimator_data: EstimatorData | None = None  # for a user's estimator on a table


@dataclass(frozen=True, eq=False)
class AugmentedRows:
    """A fold's training rows, followed by new ones: one set of copies after another, or those that balance it."""

    x: np.ndarray  # (rows, features)
    y: np.ndarray  # as in `Samples`
    new_rows: NewRows | None = None


class Fold:
    """Imputation, scaling, features and rules, all fitted to the training rows alone.

    `train_rows` index the samples of the search. `test` is some other rows of them, a test set, or None.
    `x` and `test_x` are (rows, features).
    """

    def __init__(
        self, settings: FoldSettings, train_rows: np.ndarray, test: np.ndarray | Samples | None, seed: object
    ) -> None:
        samples = settings.scoring.samples
        self._settings = settings
        self._train_rows = train_rows
        self._test = test
        self._train = samples if len(train_rows) == len(samples) else samples.take(train_rows)
        self._imputed_train = self._train.impute_missing_values()
        self._seed = seed
        rng = create_numpy_rng(settings.seed, "features")
        self._preprocessor = SummaryPreprocessor(self._imputed_train, settings.model.extractor, rng)
        self.x = np.asarray(self._preprocessor.probe_features, np.float64)
        self.test_x = self.x[:0]
        if test is not None:
            self.test_x = self._compute_features(test if isinstance(test, Samples) else samples.take(test))

    def _compute_features(self, samples: Samples) -> np.ndarray:
        return self._preprocessor.compute_features(samples.impute_missing_values(self._train).values())

    @cached_property
    def context(self) -> Context:
        """The context of every scheme that is fitted to this fold, with a table's rules."""
        rules = infer_rules(self._train, self._settings.rule_options) if self._train.kind == "table" else None
        return Context(self._seed, rules=rules)

    def draw_rows(self, augmenter: Augmenter, candidate: Candidate) -> AugmentedRows:
        """Return the training rows with the new rows of `candidate`, as valid as those that `daug augment` writes."""
        train = self._imputed_train
        rng = create_numpy_rng(self._seed, "copies")
        anchors = candidate.select_anchors(train, rng)
        if not len(anchors):
            return AugmentedRows(self.x, train.y)
        new_rows = fit_valid_rows(augmenter, train, self.context)(anchors, rng)
        new_values = Samples(new_rows.x, new_rows.y, train.kind).impute_missing_values(train).x
        x = np.concatenate([self.x, self._preprocessor.compute_features(new_values)])
        return AugmentedRows(x, np.concatenate([train.y, new_rows.y]), new_rows)

    def _get_row_weights(self, candidate: Candidate) -> np.ndarray:
        """Return the weights, (training rows,), that a real row shares with its copies."""
        settings = self._settings
        if candidate.method == "class_weights" or settings.model.weights_classes(settings.scoring.objective):
            return self._train.class_weights
        weights = np.full(len(self._train), 1 / len(self._train))
        return weights / weights.sum()

    def build_problem(self, candidate: Candidate, rows: AugmentedRows) -> Problem:
        """Return the weighted rows of `candidate`, which uses the first of the copies in `rows`."""
        if candidate.method == "balance":
            weights = np.full(len(rows.x), 1 / len(rows.x))
        else:
            block_weights = compute_block_weights(candidate.alpha, candidate.copy_count)
            weights = np.outer(block_weights, self._get_row_weights(candidate)).ravel()
        row_count = len(weights)
        takes_original_rows = self._settings.model.learner.takes_original_rows
        return Problem(
            x=rows.x[:row_count],
            targets=self._settings.scoring.encode_targets(rows.y[:row_count]),
            weights=weights,
            test_x=self.test_x,
            is_classification=bool(self._train.classes),
            original_row_count=len(self._train),
            seed=self._seed,
            original_rows=self._build_original_rows(rows, row_count) if takes_original_rows else None,
        )

    @cached_property
    def _original_test_x(self) -> Container:
        data = self._settings.estimator_data
        if data is None or self._test is None:
            return self.test_x
        return data.convert_test_inputs(self._test) if isinstance(self._test, Samples) else data.take_inputs(self._test)

    def _build_original_rows(self, rows: AugmentedRows, row_count: int) -> OriginalRows:
        """Return the first `row_count` of `rows` for a user's estimator. Images and audio stay as their features."""
        data = self._settings.estimator_data
        new_row_count = row_count - len(self._train)
        if data is None:
            x = rows.x[:row_count]
        elif rows.new_rows is None or not new_row_count:
            x = data.take_inputs(self._train_rows)
        else:
            assert rows.new_rows.cells is not None
            anchors = self._train_rows[rows.new_rows.parents[:new_row_count, 0]]
            x = data.extend_inputs(self._train_rows, rows.new_rows.cells[:new_row_count], anchors)
        y = rows.y[:row_count]
        if not self._train.classes:
            targets = y[:, 0] if y.shape[1] == 1 else y
            return OriginalRows(x, targets, self._original_test_x, None, self._settings.scoring.target_scaler)
        labels = data.labels if data else np.arange(len(self._train.classes))
        assert labels is not None
        return OriginalRows(x, labels[y], self._original_test_x, labels, None)

    def build_block_problem(self, candidate: Candidate, rows: AugmentedRows) -> BlockProblem:
        """Return the same rows for leave-one-out. The fold must hold all the samples."""
        block_shape = (1 + candidate.copy_count, len(self._train), -1)
        row_count = block_shape[0] * block_shape[1]
        targets = self._settings.scoring.encode_targets(rows.y[:row_count])
        return BlockProblem(
            x=rows.x[:row_count].reshape(block_shape).swapaxes(0, 1),
            targets=targets.reshape(block_shape).swapaxes(0, 1),
            row_weights=self._get_row_weights(candidate),
            block_weights=compute_block_weights(candidate.alpha, candidate.copy_count),
            groups=self._settings.scoring.validator.groups,
            is_classification=bool(self._train.classes),
        )
