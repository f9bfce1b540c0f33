"""The parameters of the PNL sampler."""

from dataclasses import dataclass
from typing import Literal

from daug_cli.augment.pnl_layout import Scaling

LatentMethod = Literal["mix", "perturb"]
DecoderName = Literal["inverse", "neighbor_mean", "stated"]


@dataclass(frozen=True, kw_only=True)
class PnlParameters:
    """The settings of `Pnl`, with the defaults that depend on the kind and number of the training rows resolved.

    A `shape`, `order` or `floor` of None is derived from the training values by the sampler.
    """

    # These determine the encoding of a row.
    shape: tuple[int, ...] | None
    order: int | None
    interactions: tuple[tuple[int, ...], ...] | None
    floor: float | None
    scaling: Scaling

    # These determine how latents are drawn and decoded.
    latent: LatentMethod
    bandwidth: float
    partner_count: int  # the setting `partners`
    decoder: DecoderName
    decoder_order: int
    neighbour_count: int  # the setting `k`
    reach: float
    keep_size: bool
