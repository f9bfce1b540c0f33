"""`estimator=classifier`: its settings, its budget, and its division into cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Literal

import numpy as np

from daug_cli.classify.models import NamedModel, Pretrained, resolve_model
from daug_cli.core.errors import DaugError
from daug_cli.core.memory import require_memory
from daug_cli.core.parallel import split_into_batches
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Kind
from daug_cli.data.sampling import subsample_stratified
from daug_cli.evaluation.intervals import compute_block_means
from daug_cli.evaluation.metrics import compute_accuracy_terms
from daug_cli.evaluation.splits import HoldoutSplitter, Split
from daug_cli.features.pretrained import PretrainedFeatures
from daug_cli.result_rows import ClassifierRow
from daug_cli.settings import Count, Fraction, Positive, Settings
from daug_cli.study import Axis, Cell, Outcome, Study, Variant
lazy from daug_cli.classify.fitting import TrainingConfig, TrainingResult, fit_preprocessor, train_classifier_stacks
lazy from daug_cli.training.loop import Schedule
lazy from daug_cli.training.stack import build_seeded_module, can_stack

BOOTSTRAP_DRAW_COUNT = 20
DECAY_EPOCH_COUNT = 30
# Beyond these limits a larger stack is no faster, or needs too much memory.
MAX_STACK_SIZE = 100
MAX_STACK_PARAMETER_COUNT = 500_000
MAX_STACK_INPUT_COUNT = 200_000_000
BYTES_PER_ADDED_VALUE = 24


class TrainingOverrides(Settings):
    """A data set's preset, or a budget's upper limits. None leaves a setting as it is."""

    rate: Positive | None = None
    batch: Count | None = None
    epochs: Count | None = None
    repeats: Count | None = None
    rows: Count | None = None


@dataclass(frozen=True)
class TrainingPlan:
    """The resolved learning rate, batch size, and numbers of epochs and repeats."""

    rate: float
    batch: int
    epochs: int
    repeats: int


TABLE_PLAN = TrainingPlan(rate=0.05, batch=16, epochs=100, repeats=20)
MEDIA_PLAN = TrainingPlan(rate=0.1, batch=64, epochs=50, repeats=3)
PRETRAINED_PLAN = TrainingPlan(rate=3e-3, batch=32, epochs=15, repeats=3)  # the rate is that of the new layers


def _resolve_model(study: Study, kind: Kind | None) -> NamedModel:
    return resolve_model(study.model, study.names, kind, has_features=not study.extractor.is_identity)


class Classifier(Settings):
    """A setting that is None takes the data set's value, within the budget's limit for the model."""

    protocol: Literal["paired", "paper"]
    repeats: Count | None
    epochs: Count | None
    rows: Axis[Count] | Literal["all"] | None
    rate: Positive | None
    batch: Count | None
    alpha: Fraction
    precision: Literal["auto", "float32", "bfloat16"]
    preset: TrainingOverrides
    caps: dict[str, TrainingOverrides]
    capture: bool = False
    streams: Count = 1

    def check(self, study: Study, name: str) -> None:
        """Raise `DaugError` if the model, task, features or a scheme of `study` cannot be used."""
        _resolve_model(study, study.source.kind)
        if study.names["task"] != "labels":
            raise DaugError(f"task={study.names['task']} is for the ridge estimators; use task=labels")
        study.check_sample_kind(study.source.kind)
        for variant in study.require_variants():
            if variant.augmenter.capabilities.changes_targets:
                raise DaugError(f"{variant.name} cannot scale a class label; set its change_labels=false")

    def cells(self, study: Study, name: str) -> list[Cell]:
        """Return a cell for each training size, scheme and stack of repeats."""
        train = study.data.train
        if len(train.classes) < 2:
            raise DaugError(
                f"dataset={study.names['dataset']} has no classes; use a ridge estimator, such as monte_carlo"
            )
        study.check_sample_kind(train.kind)
        return list(_ClassifierRun(self, study, name).iterate_cells())


class _ClassifierRun:
    """The settings of a `Classifier`, resolved for one study's data."""

    def __init__(self, settings: Classifier, study: Study, name: str) -> None:
        self._settings = settings
        self._study = study
        self._name = name
        self._splitter = HoldoutSplitter(study.data)
        kind = study.data.train.kind
        self._model = _resolve_model(study, kind)
        self._limits = settings.caps.get(self._model.name, settings.caps.get("other", TrainingOverrides()))
        default_plan = MEDIA_PLAN if kind in ("image", "audio") else TABLE_PLAN
        self._full_plan = replace(default_plan, **settings.preset.model_dump(exclude_none=True, exclude={"rows"}))
        if isinstance(self._model.model, Pretrained) or isinstance(study.extractor, PretrainedFeatures):
            self._full_plan = PRETRAINED_PLAN  # a data set's preset is for training from scratch
        self._plan = self._resolve_plan()
        self._available_row_count = len(self._sample_split(0).train)
        # A shortened run keeps the schedule's shape; otherwise it would end at the highest learning rate.
        decay_epoch_count = DECAY_EPOCH_COUNT * min(1, self._plan.epochs / self._full_plan.epochs)
        self._config = TrainingConfig(
            model=self._model.model,
            schedule=Schedule(self._plan.epochs, self._plan.batch, self._plan.rate, decay_epoch_count),
            replacement_probability=settings.alpha,
            precision=settings.precision,
            seed=study.seed,
            device=study.torch_device,
            extractor=study.extractor,
            captures_graph=settings.capture,
        )

    def _resolve_plan(self) -> TrainingPlan:
        def resolve_value[Number: (int, float)](explicit: Number | None, full: Number, limit: Number | None) -> Number:
            return explicit or min(full, limit or full)

        settings = self._settings
        repeat_count = resolve_value(settings.repeats, self._full_plan.repeats, self._limits.repeats)
        return TrainingPlan(
            rate=resolve_value(settings.rate, self._full_plan.rate, self._limits.rate),
            batch=resolve_value(settings.batch, self._full_plan.batch, self._limits.batch),
            epochs=resolve_value(settings.epochs, self._full_plan.epochs, self._limits.epochs),
            repeats=1 if settings.protocol == "paper" else repeat_count,
        )

    def _list_row_counts(self) -> list[int]:
        if isinstance(self._settings.rows, list):
            requested_counts = self._settings.rows
        elif self._settings.rows == "all":
            requested_counts = [self._available_row_count]
        else:
            requested_counts = [self._limits.rows or self._available_row_count]
        return list(dict.fromkeys(min(count, self._available_row_count) for count in requested_counts))

    def _format_reductions(self, row_count: int) -> str:
        """Return what is below the full budget. Row counts that the config lists are no reduction."""
        reductions = []
        if row_count < self._available_row_count and not isinstance(self._settings.rows, list):
            reductions.append(f"{row_count:,} of {self._available_row_count:,} rows")
        if self._plan.epochs < self._full_plan.epochs:
            reductions.append(f"{self._plan.epochs} of {self._full_plan.epochs} epochs")
        if self._plan.repeats < self._full_plan.repeats and self._settings.protocol != "paper":
            reductions.append(f"{self._plan.repeats} of {self._full_plan.repeats} repeats")
        return ", ".join(reductions)

    def _sample_split(self, repeat: int, row_count: int | None = None) -> Split:
        """Return a split that depends only on the seed and `repeat`, so that all methods share it."""
        rng = create_numpy_rng(self._study.seed, "split", repeat)
        split = self._splitter.sample_split(rng)
        if row_count is None or row_count == self._available_row_count:
            return split
        selected = subsample_stratified(self._study.data.train.y[split.train], row_count, rng)
        return Split(split.train[selected], split.test)

    def _compute_stack_size(self, row_count: int) -> int:
        if isinstance(self._model.model, Pretrained):
            return 1
        train = self._study.data.train
        input_shape = train.x.shape[1:]
        if not self._config.extractor.is_identity:
            input_shape = (fit_preprocessor(train, self._sample_split(0, row_count), self._config).feature_count,)
        network = build_seeded_module(partial(self._model.model.build, input_shape, len(train.classes)))
        if not can_stack(network):
            return 1
        parameter_count = sum(parameter.numel() for parameter in network.parameters())
        input_count = row_count * train.x[0].size
        return min(MAX_STACK_PARAMETER_COUNT // parameter_count, MAX_STACK_INPUT_COUNT // input_count, MAX_STACK_SIZE)

    def iterate_cells(self) -> Iterator[Cell]:
        """Yield a cell for each training size, scheme and `streams` stacks of repeats."""
        sample_size = self._study.data.train.x[0].size
        for row_count in self._list_row_counts():
            stacks = split_into_batches(self._plan.repeats, self._compute_stack_size(row_count))
            for variant in self._study.variants:
                added_value_count = variant.augmenter.capabilities.added_row_fraction * row_count * sample_size
                byte_count = BYTES_PER_ADDED_VALUE * added_value_count
                require_memory(byte_count, f"{variant.label}'s new rows", "lower its amount")
                for cell_stacks in batched(stacks, self._settings.streams, strict=False):
                    name = f"{self._name} {variant.label} rows={row_count} from repeat {cell_stacks[0].start}"
                    yield Cell(name, partial(self._train_stacks, variant, row_count, cell_stacks))

    def _train_stacks(
        self, variant: Variant, row_count: int, stacks: Sequence[slice], checkpoint_directory: Path
    ) -> Outcome:
        splits_by_stack = [
            {repeat: self._sample_split(repeat, row_count) for repeat in range(stack.start, stack.stop)}
            for stack in stacks
        ]
        results = train_classifier_stacks(
            self._study.data, splits_by_stack, variant.augmenter, self._config, checkpoint_directory
        )
        outcome = Outcome()
        for splits, result in zip(splits_by_stack, results, strict=True):
            outcome.rows.extend(row.to_record() for row in self._score_stack(variant, row_count, splits, result))
            outcome.arrays[f"training/{self._format_title(row_count)}|{variant.label}|{min(splits)}"] = result.history
        return outcome

    def _score_stack(
        self, variant: Variant, row_count: int, splits: Mapping[int, Split], result: TrainingResult
    ) -> list[ClassifierRow]:
        rows = []
        for (repeat, split), predictions in zip(splits.items(), result.predictions, strict=True):
            unscored_row = self._build_unscored_row(variant, row_count, repeat, split)
            rows += [unscored_row] if predictions is None else self._score_predictions(unscored_row, split, predictions)
        return rows

    def _format_title(self, row_count: int) -> str:
        model_label = self._model.name
        if not self._study.extractor.is_identity:
            model_label += f" on {self._study.names['features']} features"
        return f"{self._study.source_label}, {model_label}, {row_count:,} rows"

    def _build_unscored_row(self, variant: Variant, row_count: int, repeat: int, split: Split) -> ClassifierRow:
        """Return the row of a repeat that diverged."""
        study = self._study
        test_y = self._splitter.test_samples.y[split.test]
        majority_class = np.bincount(study.data.train.y[split.train]).argmax()
        return ClassifierRow(
            augment=variant.name,
            swept=variant.swept,
            estimator=self._name,
            model=self._model.name,
            features=None if study.extractor.is_identity else study.names["features"],
            protocol=self._settings.protocol,
            rows=row_count,
            epochs=self._plan.epochs,
            budget=study.names["budget"],
            reduced=self._format_reductions(row_count),
            repeat=repeat,
            majority_rate=np.mean(test_y == majority_class),
            diverged=1,
            test_rows=len(test_y),
            accuracy=np.nan,
            balanced_accuracy=np.nan,
        )

    def _score_predictions(self, row: ClassifierRow, split: Split, predictions: np.ndarray) -> list[ClassifierRow]:
        """Return `row` with the scores of `predictions`, (test rows, classes): once, or for each bootstrap draw."""
        data = self._study.data
        test_y = self._splitter.test_samples.y[split.test]

        def score_rows(indices: np.ndarray | slice, repeat: int) -> ClassifierRow:
            terms, balanced_terms = compute_accuracy_terms(test_y[indices], predictions[indices])
            return replace(
                row, repeat=repeat, diverged=0, accuracy=terms.mean(), balanced_accuracy=balanced_terms.mean()
            )

        def format_blocks(terms: np.ndarray) -> str:
            return " ".join(f"{mean:.5f}" for mean in compute_block_means(terms, test_y, data.test_split))

        if self._settings.protocol == "paper":
            draw_size = -(-len(test_y) // 2)
            rng = create_numpy_rng(self._study.seed, "bootstrap")
            draws = rng.integers(len(test_y), size=(BOOTSTRAP_DRAW_COUNT, draw_size))
            return [score_rows(indices, draw_index) for draw_index, indices in enumerate(draws)]
        scored_row = score_rows(slice(None), row.repeat)
        if data.test is None:
            return [replace(scored_row, test_share=len(test_y) / len(data.train))]
        blocks, balanced_blocks = map(format_blocks, compute_accuracy_terms(test_y, predictions))
        return [replace(scored_row, accuracy_blocks=blocks, balanced_accuracy_blocks=balanced_blocks)]
