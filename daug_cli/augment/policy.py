"""The scheme that applies a policy: a list of image or audio operations with probabilities and strengths."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator
lazy from torch import Generator, Tensor

from daug_cli.augment.batched_draw import build_tensor_draw
from daug_cli.augment.generator import Context, Draw
from daug_cli.augment.protocol import Augmenter, Capabilities
from daug_cli.core.errors import DaugError
from daug_cli.data.dataset import Samples
from daug_cli.data.media_format import MediaFormat
from daug_cli.operations.policy import Policy, format_policy, list_policy_kinds, load_policy, parse_policy
from daug_cli.settings import Settings
lazy from daug_cli.augment.training_batch import TrainingBatch
lazy from daug_cli.operations.audio_policy import apply_audio_policy
lazy from daug_cli.operations.image_policy import apply_image_policy


def apply_policy(batch: Tensor, policy: Policy, media_format: MediaFormat, rng: Generator) -> Tensor:
    """Return a random copy of each row of `batch`, which is as `MediaFormat` describes."""
    if media_format.kind == "image":
        return apply_image_policy(batch, policy, rng)
    return apply_audio_policy(batch, policy, media_format.sample_rate, rng)


class PolicyScheme(Settings, Augmenter):
    """The policy in the YAML `file` or, without one, in `steps`. Targets are kept."""

    list_depths: ClassVar[dict[str, int]] = {"steps": 1}

    file: Path | None = None
    steps: Annotated[list[Any], Field(default_factory=list)]

    @cached_property
    def policy(self) -> Policy:
        """The validated steps."""
        if self.file:
            return load_policy(self.file.expanduser())
        return parse_policy(self.steps, "steps")

    @model_validator(mode="after")
    def _check_policy(self) -> Self:
        if self.file and not self.file.expanduser().is_file():
            raise DaugError(f"the policy {self.file} is not a file; check the path")
        self.policy  # noqa: B018  raises an error now, before any computation
        return self

    @property
    def capabilities(self) -> Capabilities:
        """It transforms whole samples at any resolution, of the kinds that have its operations."""
        return Capabilities(draws_samples=True, transforms_media=True, kinds=list_policy_kinds(self.policy))

    @property
    def fingerprint(self) -> str:
        """The policy in `file`, if there is one."""
        return format_policy(self.policy) if self.file else ""

    def fit(self, train: Samples, context: Context) -> Draw:
        """See `Augmenter.fit`."""
        self.check_sample_kind("a policy", train.kind)
        media_format = MediaFormat.from_samples(train)

        def transform_samples(samples: Samples, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
            batch = apply_policy(media_format.load_batch(samples), self.policy, media_format, rng)
            return media_format.restore_values(batch).numpy(), samples.y

        return build_tensor_draw(train, transform_samples)

    def _transform_values(self, values: Tensor, media_format: MediaFormat, rng: Generator) -> Tensor:
        batch = apply_policy(media_format.convert_to_batch(values), self.policy, media_format, rng)
        return media_format.restore_values(batch)

    def transform_batch(self, batch: TrainingBatch, rng: Generator) -> Tensor:
        """Return a random copy of every sample, of the shape of `batch.values`."""
        transformed = self._transform_values(batch.values.flatten(0, 1), batch.media_format, rng)
        return transformed.contiguous().view(batch.values.shape)

    def transform_images(self, images: Tensor, rng: Generator, levels: tuple[float, float]) -> Tensor:
        """See `Augmenter.transform_images`."""
        return self._transform_values(images, MediaFormat("image", *levels), rng)

    def transform_clips(self, clips: Tensor, rng: Generator, sample_rate: int) -> Tensor:
        """See `Augmenter.transform_clips`. A copy that would clip in its file is attenuated."""
        copies = apply_audio_policy(clips, self.policy, sample_rate, rng)
        full_scales = clips.abs().amax((1, 2), keepdim=True).clamp(min=1)
        return copies / (copies.abs().amax((1, 2), keepdim=True) / full_scales).clamp(min=1)
