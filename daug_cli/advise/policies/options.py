"""The settings of advice on policies. It does not import torch."""

from dataclasses import dataclass

from daug_cli.advise.models import POLICY_MODEL_NAMES
from daug_cli.core.errors import DaugError

DEFAULT_TRAINING_SECONDS = 600  # the time limit of `finetune` and `cnn`
TRAINING_SIZES = {"finetune": 64, "cnn": 32}
MIN_SIZE = 16
MAX_SIZE = 1024


def check_policy_arguments(model: object, backbone: str | None, size: int | None) -> None:
    """Raise `DaugError` if there is a `backbone` or a `size` and `model` would ignore them."""
    if model not in POLICY_MODEL_NAMES and (backbone or size):
        raise DaugError(
            f"a backbone and a size are for images and audio under the models {', '.join(POLICY_MODEL_NAMES)}; "
            "omit them, or choose one of those"
        )


@dataclass(frozen=True, kw_only=True)
class PolicyOptions:
    """The model that the advice is for. `size` is the side of its images, by default the usual one for that model."""

    model_name: str = "probe"
    backbone: str | None = None
    size: int | None = None
    time_limit: float | None = None  # in seconds
    seed: int = 0
    scoring_size: int = 64  # the image side at which operations are scored

    def __post_init__(self) -> None:
        if self.model_name not in POLICY_MODEL_NAMES:
            raise DaugError(f"{self.model_name[:40]} gives no policy; choose from {', '.join(POLICY_MODEL_NAMES)}")
        if self.size is not None and not MIN_SIZE <= self.size <= MAX_SIZE:
            raise DaugError(f"the size is {self.size}; give an image side from {MIN_SIZE} to {MAX_SIZE:,} pixels")

    @property
    def effective_time_limit(self) -> float | None:
        """`time_limit` or, for a network, the default."""
        if self.time_limit is None and self.model_name != "probe":
            return DEFAULT_TRAINING_SECONDS
        return self.time_limit
