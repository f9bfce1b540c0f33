"""The settings of the PNL augmenter. docs/pnl.md explains each."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator
lazy import torch

from daug_cli.augment.generator import Context, RowGenerator
from daug_cli.augment.pnl_layout import Scaling
from daug_cli.augment.pnl_parameters import DecoderName, LatentMethod, PnlParameters
from daug_cli.augment.pnl_sampler import PnlSampler
from daug_cli.data.dataset import Samples
from daug_cli.settings import Count, Fraction, NonNegative, Positive


@dataclass(frozen=True, kw_only=True)
class _Defaults:
    """The default values of the settings that depend on the kind and number of the training rows."""

    scaling: Scaling
    k: int
    partners: int
    reach: float
    keep_size: bool


# Vectors benefit from blends of many rows, which would blur images and audio, and would make a table's new rows easy to
# distinguish from real ones.
TABLE_DEFAULTS = _Defaults(scaling="rank", k=1, partners=5, reach=0, keep_size=True)
SMALL_TABLE_DEFAULTS = replace(TABLE_DEFAULTS, reach=1)
VECTOR_DEFAULTS = _Defaults(scaling="column", k=6, partners=15, reach=0, keep_size=False)
MEDIA_DEFAULTS = _Defaults(scaling="global", k=3, partners=5, reach=0, keep_size=False)
MAX_SMALL_TABLE_ROW_COUNT = 500  # more rows can resolve detail that guided perturbation would smooth out


def _select_defaults(train: Samples) -> _Defaults:
    if train.kind == "table":
        return SMALL_TABLE_DEFAULTS if len(train) <= MAX_SMALL_TABLE_ROW_COUNT else TABLE_DEFAULTS
    if train.kind == "vector":
        return VECTOR_DEFAULTS
    return MEDIA_DEFAULTS


class Pnl(RowGenerator):
    """Pseudo-non-linear augmentation. A setting that is None is derived from the training rows."""

    list_depths: ClassVar[dict[str, int]] = {"shape": 1, "interactions": 2}
    shape: Annotated[tuple[Count, ...], Field(min_length=1)] | None = None
    order: Count | None = None
    interactions: tuple[tuple[int, ...], ...] | None = None
    floor: Positive | None = None
    scaling: Scaling | None = None
    latent: LatentMethod = "mix"
    bandwidth: NonNegative = 0.05
    partners: Count | None = None
    decoder: DecoderName = "inverse"
    decoder_order: Count = 1
    k: Count | None = None
    reach: Fraction | None = None
    keep_size: bool | None = None

    @model_validator(mode="after")
    def _validate_order(self) -> Self:
        if self.shape and self.order and self.order > len(self.shape):
            raise ValueError(f"order={self.order} is impossible for shape {list(self.shape)}; lower it")
        return self

    def _resolve_parameters(self, train: Samples) -> PnlParameters:
        defaults = _select_defaults(train)
        return PnlParameters(
            shape=self.shape,
            order=self.order,
            interactions=self.interactions,
            floor=self.floor,
            scaling=defaults.scaling if self.scaling is None else self.scaling,
            latent=self.latent,
            bandwidth=self.bandwidth,
            partner_count=defaults.partners if self.partners is None else self.partners,
            decoder=self.decoder,
            decoder_order=self.decoder_order,
            neighbour_count=defaults.k if self.k is None else self.k,
            reach=defaults.reach if self.reach is None else self.reach,
            keep_size=defaults.keep_size if self.keep_size is None else self.keep_size,
        )

    def resolve_defaults(self, train: Samples) -> Self:
        """Return these settings with the defaults that depend on the kind and number of rows of `train` resolved."""
        parameters = self._resolve_parameters(train)
        resolved_settings = {
            "scaling": parameters.scaling,
            "k": parameters.neighbour_count,
            "partners": parameters.partner_count,
            "reach": parameters.reach,
            "keep_size": parameters.keep_size,
        }
        return self.model_copy(update=resolved_settings)

    def fit(self, train: Samples, context: Context) -> PnlSampler:
        """See `RowGenerator.fit`. A table on the CPU uses NumPy, since importing torch would dominate its run time."""
        parameters = self._resolve_parameters(train)
        if train.kind == "table" and context.device == "cpu":
            return PnlSampler(parameters, train, context, np.empty(0))
        return PnlSampler(parameters, train, context, torch.empty(0, dtype=torch.float64, device=context.device))
