"""Held-out predictions of a probe or of a trained network, without augmentation and under policies."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from itertools import batched, product

import numpy as np

from daug_cli.advise.candidate_evaluation import CandidateEvaluation
from daug_cli.advise.candidates import BASELINE, Candidate
from daug_cli.advise.policies.media import embed_copies, reduce_samples
from daug_cli.advise.policies.networks import NetworkTrainer
from daug_cli.advise.policies.readout import ALPHA, Readout
from daug_cli.core.parallel import MAX_WORKER_COUNT, get_thread_count, map_in_threads
from daug_cli.core.progress import log_message, track_items
from daug_cli.core.seeds import create_numpy_rng
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.evaluation.predictions import OutOfFoldPredictions
from daug_cli.evaluation.scoring import Scoring
from daug_cli.features.encoders.embedding import Embedder
from daug_cli.operations.policy import Policy
from daug_cli.scheme_catalog import format_assignments

TARGET_COPY_COUNT = 400  # of all rows together, for a probe
MAX_COPY_COUNT = 4
NETWORK_FOLD_COUNT = 3
TRAINING_ROW_FRACTION = 1 - 1 / NETWORK_FOLD_COUNT
TIMING_FRACTION = 0.02  # of a full training, run first to measure the speed
TRAINING_TIME_FRACTION = 0.9  # of the remaining time; the rest is for prediction and for error in the estimate


def build_candidate(policy: Policy, copy_count: int = 1) -> Candidate:
    """Return the candidate whose name and settings select `policy` in `daug augment`."""
    return Candidate("policy", format_assignments({"steps": policy}), copy_count, ALPHA)


def get_policy(candidate: Candidate) -> Policy:
    """Return the policy of `candidate`, which is empty for the baseline."""
    return candidate.settings.get("steps", [])  # type: ignore[return-value]


def count_fold_steps(trainer: NetworkTrainer) -> int:
    """Return the steps of a fold's training without a time limit: as many epochs as a training on all rows has."""
    return round(TRAINING_ROW_FRACTION * trainer.full_step_count)


class ModelEvaluator(ABC):
    """The evaluation of policies with one model."""

    @abstractmethod
    def evaluate_policies(self, policies: Sequence[Policy]) -> list[CandidateEvaluation]:
        """Return the evaluations of the baseline and then of `policies`."""

    @abstractmethod
    def predict_test_rows(self, evaluation: CandidateEvaluation, test: Samples) -> np.ndarray:
        """Return the class probabilities, (test rows, classes), after training on all rows as in `evaluation`."""


class ProbeEvaluator(ModelEvaluator):
    """A ridge readout on frozen features, by exact leave-one-out."""

    def __init__(self, readout: Readout, scoring: Scoring, embedder: Embedder, seed: int) -> None:
        self._readout = readout
        self._scoring = scoring
        self._embedder = embedder
        self._seed = seed
        self._media_format = MediaFormat.from_samples(readout.samples)
        self._blocks: dict[Candidate, np.ndarray] = {}

    def _embed_copies(self, samples: Samples, policy: Policy, copy_index: int = 0) -> np.ndarray:
        seed = (self._seed, "probe", copy_index)
        return embed_copies([self._embedder], samples, self._media_format, policy, seed)[0]

    def evaluate_policies(self, policies: Sequence[Policy]) -> list[CandidateEvaluation]:
        """See `ModelEvaluator.evaluate_policies`."""
        samples = self._readout.samples
        copy_count = int(np.clip(TARGET_COPY_COUNT // len(samples), 1, MAX_COPY_COUNT))
        originals = self._embed_copies(samples, [])
        self._blocks = {BASELINE: originals[:, None]}
        for policy in policies:
            copies = [self._embed_copies(samples, policy, index) for index in range(copy_count)]
            self._blocks[build_candidate(policy, copy_count)] = np.stack([originals, *copies], 1)
        evaluations = []
        for candidate, blocks in self._blocks.items():
            grid, log_probabilities = self._readout.predict_left_out(blocks)
            predictions = OutOfFoldPredictions([np.arange(len(samples))], [np.exp(log_probabilities)])
            evaluations.append(CandidateEvaluation.from_predictions(candidate, True, grid, predictions, self._scoring))
        return evaluations

    def predict_test_rows(self, evaluation: CandidateEvaluation, test: Samples) -> np.ndarray:
        """See `ModelEvaluator.predict_test_rows`."""
        blocks = self._blocks[evaluation.candidate]
        return self._readout.predict_probabilities(blocks, evaluation.hyperparameters, self._embed_copies(test, []))


class NetworkEvaluator(ModelEvaluator):
    """Real trainings in three folds. All have the same length, which is reduced if they would pass `deadline`."""

    def __init__(
        self, trainer: NetworkTrainer, samples: Samples, scoring: Scoring, seed: int, deadline: float, has_test: bool
    ) -> None:
        self._trainer = trainer
        self._samples = reduce_samples(samples, trainer.size)
        self._scoring = scoring
        self._seed = seed
        self._deadline = deadline
        self._has_test = has_test

    def _measure_seconds(self, policy: Policy, step_count: int, worker_count: int) -> float:
        """Return the duration of `worker_count` concurrent trainings."""
        train_network = partial(self._trainer.train_classifier, self._samples, policy, step_count)
        start_time = time.monotonic()
        list(map_in_threads(train_network, range(worker_count)))
        return time.monotonic() - start_time

    def _select_step_count(self, policy: Policy, training_count: int) -> int:
        """Return the length at which `training_count` trainings, as slow as one under `policy`, meet the deadline."""
        full_step_count = count_fold_steps(self._trainer)
        if math.isinf(self._deadline):
            return full_step_count
        worker_count = min(get_thread_count(), MAX_WORKER_COUNT)
        round_count = float(math.ceil(training_count / worker_count))
        if self._has_test:  # the baseline and the best policy are trained again on all rows
            round_count += math.ceil(2 / worker_count) / TRAINING_ROW_FRACTION
        self._measure_seconds(policy, 1, worker_count)  # the first step loads kernels and allocates memory
        timing_step_count = math.ceil(TIMING_FRACTION * full_step_count)
        step_seconds = self._measure_seconds(policy, timing_step_count, worker_count) / timing_step_count
        available_seconds = TRAINING_TIME_FRACTION * (self._deadline - time.monotonic())
        step_count = int(np.clip(available_seconds / (round_count * step_seconds), 1, full_step_count))
        log_message(
            f"Training {training_count} networks for {step_count:,} steps each takes about "
            f"{round_count * step_seconds * step_count:.0f} s; all {full_step_count:,} steps would take "
            f"{round_count * step_seconds * full_step_count:.0f} s"
        )
        return step_count

    def evaluate_policies(self, policies: Sequence[Policy]) -> list[CandidateEvaluation]:
        """See `ModelEvaluator.evaluate_policies`."""
        folds = self._scoring.validator.assign_folds(create_numpy_rng(self._seed, "folds"), NETWORK_FOLD_COUNT)
        fold_rows = [np.flatnonzero(folds == fold) for fold in range(NETWORK_FOLD_COUNT)]
        candidates = [BASELINE, *map(build_candidate, policies)]
        jobs = list(product(candidates, range(NETWORK_FOLD_COUNT)))
        step_count = self._select_step_count(max(policies, key=len), len(jobs))

        def predict_fold(job: tuple[Candidate, int]) -> np.ndarray:
            candidate, fold = job
            train = self._samples.take(folds != fold)
            predict = self._trainer.train_classifier(train, get_policy(candidate), step_count, (self._seed, fold))
            return predict(self._samples.take(fold_rows[fold]))[None]

        results = list(track_items(map_in_threads(predict_fold, jobs), "comparing policies", len(jobs)))
        grid = [{"steps": step_count}]
        return [
            CandidateEvaluation.from_predictions(
                candidate, False, grid, OutOfFoldPredictions(fold_rows, predictions), self._scoring
            )
            for candidate, predictions in zip(
                candidates, batched(results, NETWORK_FOLD_COUNT, strict=True), strict=True
            )
        ]

    def predict_test_rows(self, evaluation: CandidateEvaluation, test: Samples) -> np.ndarray:
        """See `ModelEvaluator.predict_test_rows`."""
        policy = get_policy(evaluation.candidate)
        step_count = round(evaluation.hyperparameters["steps"] / TRAINING_ROW_FRACTION)
        return self._trainer.train_classifier(self._samples, policy, step_count, (self._seed, "test"))(test)
