"""The augmentation that a ridge estimator evaluates with one set of copies."""

from collections.abc import Sequence
from dataclasses import dataclass

from daug_cli.augment.protocol import Augmenter


@dataclass(frozen=True, eq=False)
class AugmentationPlan:
    """An augmenter and a number of copies, which may be infinite. The same copies are used at every α."""

    augmenter: Augmenter
    copy_count: float
    alphas: Sequence[float]

    @property
    def uses_copies(self) -> bool:
        """Whether the copies have a positive weight at any α."""
        return any(alpha > 0 for alpha in self.alphas)
