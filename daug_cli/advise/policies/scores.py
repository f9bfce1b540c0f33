"""The score of a policy: the per cent of a readout's leave-one-out cross-entropy that its copies save."""

import time
from collections.abc import Sequence

import numpy as np

from daug_cli.advise.policies.media import embed_copies
from daug_cli.advise.policies.readout import Readout
from daug_cli.core.parallel import map_in_threads
from daug_cli.core.progress import track_items
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.evaluation.intervals import GainInterval, compute_half_width
from daug_cli.features.encoders.embedding import Embedder
from daug_cli.operations.policy import OPERATIONS, TRIVIAL_AUGMENT, Policy

RGB_OPERATIONS = ("hue_saturation", "grayscale")
MIN_BASELINE_LOSS = 0.02  # in nats; a per cent of less would be noise


def list_scored_operations(samples: Samples) -> list[str]:
    """Return the single operations that can change `samples`."""
    is_grey = samples.kind == "image" and samples.x.shape[3] == 1
    excluded = (TRIVIAL_AUGMENT, *RGB_OPERATIONS) if is_grey else (TRIVIAL_AUGMENT,)
    return [name for name in OPERATIONS[samples.kind] if name not in excluded]


class PolicyScorer:
    """Scores on the samples of `readout`, averaged over `embedders`. Each original gets one copy."""

    def __init__(self, readout: Readout, media_format: MediaFormat, embedders: list[Embedder], seed: int) -> None:
        self._readout = readout
        self._media_format = media_format
        self._embedders = embedders
        self._seed = seed
        self._originals = embed_copies(embedders, readout.samples, media_format, [], seed)
        self._baseline_losses = np.array([readout.compute_left_out_losses(x[:, None]) for x in self._originals])

    def score_policy(self, policy: Policy) -> GainInterval:
        """Return the score of `policy`, with a 95% interval over the groups of rows."""
        readout = self._readout
        copies = embed_copies(self._embedders, readout.samples, self._media_format, policy, self._seed)
        losses = [
            readout.compute_left_out_losses(np.stack(pair, 1)) for pair in zip(self._originals, copies, strict=True)
        ]
        units = (self._baseline_losses @ readout.row_weights).clip(MIN_BASELINE_LOSS)
        savings = 100 * ((self._baseline_losses - losses) / units[:, None]).mean(0)
        score = float(savings @ readout.row_weights)
        influences = np.bincount(readout.groups, readout.row_weights * (savings - score))
        degrees_of_freedom = max(1, len(influences) - 1)
        variance = influences @ influences * len(influences) / degrees_of_freedom
        half_width = compute_half_width(variance, degrees_of_freedom)
        return GainInterval(score, score - half_width, min(score + half_width, 100))

    def score_operations(self, names: Sequence[str], deadline: float) -> dict[str, GainInterval]:
        """Return the scores of the operations `names`, each applied to every copy. None starts after `deadline`."""

        def score_operation(name: str) -> GainInterval | None:
            if time.monotonic() > deadline:
                return None
            return self.score_policy([{"operation": name, "probability": 1.0, "strength": 1.0}])

        scores = track_items(map_in_threads(score_operation, names), "scoring operations", len(names))
        return {name: score for name, score in zip(names, list(scores), strict=True) if score}
