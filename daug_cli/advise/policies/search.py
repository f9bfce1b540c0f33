"""The whole search for a policy: score the operations, build policies, and evaluate them with the user's model."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from daug_cli.advise.analysis import Comparison, compare_metrics
from daug_cli.advise.models import LINEAR_PENALTY, NO_PENALTY
from daug_cli.advise.policies.construction import build_candidate_policies, list_trivial_augment_notes
from daug_cli.advise.policies.media import reduce_samples
from daug_cli.advise.policies.model_evaluation import (
    ModelEvaluator,
    NetworkEvaluator,
    ProbeEvaluator,
    count_fold_steps,
    get_policy,
)
from daug_cli.advise.policies.networks import NetworkTrainer
from daug_cli.advise.policies.options import TRAINING_SIZES, PolicyOptions
from daug_cli.advise.policies.readout import Readout
from daug_cli.advise.policies.scores import PolicyScorer, list_scored_operations
from daug_cli.advise.verdict import Conclusion, compute_verdict
from daug_cli.core.device import resolve_device
from daug_cli.core.parallel import map_in_threads
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Kind, Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.data.sampling import subsample_stratified
from daug_cli.data.split_plan import SplitPlan, renumber_groups
from daug_cli.evaluation.intervals import GainInterval
from daug_cli.evaluation.scoring import MetricOptions, Scoring, compute_row_weights
from daug_cli.features.encoders.embedding import Embedder
from daug_cli.features.encoders.loading import RANDOM_BACKBONE, load_encoder
from daug_cli.features.pretrained import check_channel_count, resolve_scale
from daug_cli.operations.policy import Policy

SCORING_ROW_COUNT = 300
SCORING_ROWS_PER_CLASS = 5  # so that many classes get a larger sample
SCORING_TIME_FRACTION = 0.5  # of the remaining time, after which no further operation is scored
MIN_CONCLUSIVE_FRACTION = 0.3  # of the steps of a full training
SHORT_TRAINING_REASON = "the trainings were too short to tell"
THUMBNAIL_SIDE = 32  # at which near-duplicates are found


@dataclass(frozen=True, eq=False)
class PolicyResult:
    """The advice on a policy, with its evidence."""

    scoring: Scoring
    examples: Samples  # the rows on which the operations were scored, at that resolution
    operation_scores: dict[str, GainInterval]
    policies: dict[str, Policy]  # the candidates, by name
    policy_scores: dict[str, GainInterval]  # by which a probe selects among them; empty for a network
    advice: Conclusion
    metric_comparisons: list[Comparison]
    test_comparison: Comparison | None
    model_description: str
    scoring_description: str
    notes: list[str]

    @property
    def policy(self) -> Policy:
        """The best policy, whatever the verdict."""
        return get_policy(self.advice.best.evaluation.candidate)

    def get_policy_name(self, policy: Policy) -> str:
        """Return the name of the candidate `policy`."""
        return next(name for name, candidate in self.policies.items() if candidate == policy)


class PolicySearch:
    """The encoders for data of `kind`. They are loaded before the data, whose resolution depends on them."""

    def __init__(self, options: PolicyOptions, kind: Kind, deadline: float) -> None:
        self._options = options
        self._deadline = deadline
        self._device = resolve_device("auto")
        self._encoder = load_encoder(options.backbone, kind)
        size = options.size or TRAINING_SIZES.get(options.model_name)
        self.size = size if size and options.model_name == "cnn" else self._encoder.resolve_size(size)

    @property
    def required_size(self) -> int:
        """The largest image side that any stage takes."""
        return max(self.size, self._options.scoring_size)

    def _build_embedders(self, media_format: MediaFormat) -> list[Embedder]:
        """Return the backbone at the scoring resolution and then, if it is another, the random filters."""
        encoders = [self._encoder]
        if self._encoder.name != RANDOM_BACKBONE:
            encoders.append(load_encoder(RANDOM_BACKBONE, media_format.kind))
        return [
            Embedder(item, resolve_scale(item, self._options.scoring_size, media_format), self._device)
            for item in encoders
        ]

    def _describe_model(self, kind: Kind) -> str:
        descriptions = {
            "probe": f"a ridge readout on frozen {self._encoder.name} features",
            "finetune": f"{self._encoder.name}, fine-tuned",
            "cnn": "a four-convolution network, trained from scratch",
        }
        description = descriptions[self._options.model_name]
        return f"{description}, at {self.size} px" if kind == "image" else description

    def build_trainer(self, samples: Samples, weights_classes: bool = True) -> NetworkTrainer:
        """Return the trainer of the model, which must be `finetune` or `cnn`."""
        encoder = self._encoder if self._options.model_name == "finetune" else None
        return NetworkTrainer(MediaFormat.from_samples(samples), self.size, encoder, weights_classes, self._device)

    def _build_evaluator(self, train: Samples, scoring: Scoring, has_test: bool) -> ModelEvaluator:
        seed = self._options.seed
        if self._options.model_name != "probe":
            trainer = self.build_trainer(train, scoring.objective.weights_classes)
            return NetworkEvaluator(trainer, train, scoring, seed, self._deadline, has_test)
        scale = resolve_scale(self._encoder, self.size, MediaFormat.from_samples(train))
        readout = _build_readout(train, scoring, np.arange(len(train)))
        return ProbeEvaluator(readout, scoring, Embedder(self._encoder, scale, self._device), seed)

    def _sample_scoring_readout(self, train: Samples, scoring: Scoring) -> Readout:
        row_count = min(len(train), max(SCORING_ROW_COUNT, SCORING_ROWS_PER_CLASS * len(train.classes)))
        rows = subsample_stratified(train.y, row_count, create_numpy_rng(self._options.seed, "scored rows"))
        return _build_readout(reduce_samples(train.take(rows), self._options.scoring_size), scoring, rows)

    def run(self, train: Samples, plan: SplitPlan, metric: MetricOptions, test: Samples | None = None) -> PolicyResult:
        """Return the advice for `train`, whose rows are held out as `plan` says, with the real scores on any `test`."""
        check_channel_count(train, "use --model ridge")
        is_probe = self._options.model_name == "probe"
        media_format = MediaFormat.from_samples(train)
        scoring = Scoring(reduce_samples(train, THUMBNAIL_SIDE), plan, metric)
        evaluator = self._build_evaluator(train, scoring, has_test=test is not None)

        readout = self._sample_scoring_readout(train, scoring)
        embedders = self._build_embedders(media_format)
        build_scorer = partial(PolicyScorer, readout, media_format, seed=self._options.seed)
        scoring_deadline = time.monotonic() + SCORING_TIME_FRACTION * (self._deadline - time.monotonic())
        operation_names = list_scored_operations(train)
        operation_scores = build_scorer(embedders).score_operations(operation_names, scoring_deadline)
        policies = build_candidate_policies(operation_scores, train.kind)

        policy_scores = {}
        finalists = list(policies.values())
        if is_probe:  # embedding at the full resolution is slow, so only one policy gets it
            scores = map_in_threads(build_scorer(embedders[:1]).score_policy, finalists)
            policy_scores = dict(zip(policies, list(scores), strict=True))
            finalists = [policies[max(policies, key=lambda name: policy_scores[name].mean)]]
        evaluations = evaluator.evaluate_policies(finalists)
        advice = compute_verdict(evaluations, scoring, LINEAR_PENALTY if is_probe else NO_PENALTY)

        notes = scoring.list_notes()
        if unscored_names := [name for name in operation_names if name not in operation_scores]:
            notes.append(f"the time limit left these operations unscored: {', '.join(unscored_names)}")
        notes += list_trivial_augment_notes(get_policy(advice.best.evaluation.candidate), operation_scores)
        if not is_probe:
            step_count = int(advice.baseline.hyperparameters["steps"])
            advice, training_notes = _qualify_short_trainings(
                advice, step_count, count_fold_steps(self.build_trainer(train))
            )
            notes += training_notes
        return PolicyResult(
            scoring=scoring,
            examples=readout.samples,
            operation_scores=operation_scores,
            policies=policies,
            policy_scores=policy_scores,
            advice=advice,
            metric_comparisons=compare_metrics(advice, scoring, "probabilities"),
            test_comparison=None if test is None else _compare_on_test(evaluator, advice, scoring, test),
            model_description=self._describe_model(train.kind),
            scoring_description=" and ".join(map(_describe_embedder, embedders)),
            notes=notes,
        )


def _qualify_short_trainings(advice: Conclusion, step_count: int, full_step_count: int) -> tuple[Conclusion, list[str]]:
    """Return `advice` with its notes. Augmentation slows early training, so a very short one cannot reject it."""
    if step_count >= full_step_count:
        return advice, []
    if step_count < MIN_CONCLUSIVE_FRACTION * full_step_count and advice.verdict != "augment":
        advice = replace(advice, verdict="may help", reason=SHORT_TRAINING_REASON)
    note = (
        f"the time limit cut each training to {step_count:,} of {full_step_count:,} steps; the gain is for that "
        "length, and is usually larger with a higher --time-limit"
    )
    return advice, [note]


def _describe_embedder(embedder: Embedder) -> str:
    encoder = embedder.encoder
    if encoder.name == RANDOM_BACKBONE:
        return "random filters"
    return f"{encoder.name} at {embedder.scale} px" if encoder.kind == "image" else encoder.name


def _build_readout(samples: Samples, scoring: Scoring, rows: np.ndarray) -> Readout:
    """Return the readout of `samples`, which are the `rows` of `scoring`."""
    row_weights = compute_row_weights(samples, scoring.objective)
    return Readout(samples, renumber_groups(scoring.validator.groups[rows]), row_weights)


def _compare_on_test(evaluator: ModelEvaluator, advice: Conclusion, scoring: Scoring, test: Samples) -> Comparison:
    predict_test_rows = partial(evaluator.predict_test_rows, test=test)
    predictions = np.array(list(map_in_threads(predict_test_rows, [advice.baseline, advice.best.evaluation])))
    return Comparison.from_test_risks(
        scoring.objective, scoring.compute_test_risks(test, predictions, scoring.objective)
    )
